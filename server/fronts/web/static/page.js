// Changing the page in place. The server writes all markup; text from a script goes in as text nodes.

import { Refusal, request } from "./server.js";
import { forThePage } from "./wording.js";

export const one = (selector, within = document) => within.querySelector(selector);
export const all = (selector, within = document) => [...within.querySelectorAll(selector)];

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

export function table(columns, rows) {
  const text = (cell) => (cell && typeof cell === "object" ? JSON.stringify(cell) : String(cell ?? ""));
  const line = (name, cells) => element("tr", {}, ...cells.map((cell) => element(name, {}, text(cell))));
  const body = element("tbody", {}, ...rows.map((row) => line("td", row)));
  return element("table", { className: "list" }, element("thead", {}, line("th", columns)), body);
}

// Listens on the document, so that a handler outlives the elements that it is for.
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) handle(target, event);
  });
}

export function onPlainClick(selector, handle) {
  on("click", selector, (target, event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    handle(target);
  });
}

let fading;
export function say(text, seconds = 5) {
  one("#said").textContent = forThePage(text);
  clearTimeout(fading);
  fading = setTimeout(() => one("#said").replaceChildren(), seconds * 1000);
}

// Runs an action, and puts its refusal in the nearest place for errors.
export async function attempt(cause, action) {
  let scope = cause;
  while (scope && scope.id !== "main" && !one(".error", scope)) scope = scope.parentElement;
  const place = scope && scope.id !== "main" ? one(".error", scope) : null;
  place?.replaceChildren();
  try {
    return await action();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (place?.isConnected) place.textContent = error.message;
    else say(error.message, 12);
  }
}

export const isBusy = () => document.body.hasAttribute("data-busy");

let pending = 0;
export async function busily(action) {
  pending += 1;
  document.body.setAttribute("data-busy", "");
  try {
    return await action();
  } finally {
    if (!(pending -= 1)) document.body.removeAttribute("data-busy");
  }
}

let newest = 0;
// Fetches a page, and puts its content in the place of this one's. Of two at once, the later wins.
export function swap(address, { body, remember = true } = {}) {
  const turn = (newest += 1);
  return busily(async () => {
    const response = await request(address, body);
    if (response.redirected) return location.assign(response.url);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (turn !== newest) return;
    if (remember) history.pushState(null, "", address);
    replaceContent(page);
  });
}

export const reload = () => swap(location.href, { remember: false });

function replaceContent(page) {
  const focused = document.activeElement;
  const scrolled = all("[data-keep-scroll]").map(({ id, scrollLeft, scrollTop }) => [id, scrollLeft, scrollTop]);
  const ticked = all(".tick:checked").map((box) => box.id);
  document.title = page.title;
  one("#main").replaceChildren(...one("#main", page).childNodes);
  for (const [id, left, top] of scrolled) document.getElementById(id)?.scrollTo(left, top);
  for (const box of ticked.map((id) => document.getElementById(id))) if (box) box.checked = true;
  if (!focused.isConnected) restoreFocus(focused);
  document.dispatchEvent(new Event("shown"));
}

function restoreFocus(old) {
  // A choice keeps the focus, or the Enter that confirms it would answer a question.
  const again = old.id && (!old.closest("#review") || old.matches("select")) && document.getElementById(old.id);
  (again || one("#question-title") || one("#main")).focus({ preventScroll: true });
  if (again?.type === "search") again.setSelectionRange(again.value.length, again.value.length);
}

export function whenShown(handle) {
  document.addEventListener("shown", handle);
  handle();
}

export function rewordNotes() {
  for (const note of all(".notes li, #refusal")) note.textContent = forThePage(note.textContent);
}
