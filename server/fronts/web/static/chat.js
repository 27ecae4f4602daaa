// The conversation beside a run. It stands outside <main>, so it stays while the page changes.

import { all, attempt, busily, element, isBusy, on, one, reload, table } from "./page.js";
import { call, Refusal, request } from "./server.js";

const OPEN = "harmolog chat";
const [OFFERED, MARGIN] = [3, 16];
const panel = one("#chat");
let conversation, run = panel?.dataset.run, loading, talking;

function show(shown) {
  panel.hidden = !shown;
  sessionStorage.setItem(OPEN, shown ? "open" : "");
  if (shown) loading ??= attempt(one("#say"), load);
}

async function load() {
  const { conversations } = await call(`/v1/runs/${run}/conversations`);
  conversation = conversations.find(({ author }) => author === panel.dataset.me)?.conversation;
  if (!conversation) return;
  const { messages } = await call(`/v1/conversations/${conversation}`);
  // The questions of earlier replies are past.
  for (const message of messages) post(drawn(message === messages.at(-1) ? message : { ...message, questions: [] }));
}

function post(node) {
  one(".hint", panel)?.remove();
  one("#messages").append(node);
  return bringUp(node);
}

function bringUp(node) {
  one("#messages").scrollTop = node.offsetTop - MARGIN;
  return node;
}

function drawn({ role, failed, parts, questions = [], downloads = [] }) {
  const speaker = element("span", { className: "unseen" }, role === "person" ? "You: " : "Agent: ");
  const asked = questions.filter(({ typed }) => !typed).map(drawnQuestion);
  if (asked.length < questions.length) asked.push(drawnConfirmation());
  const content = [...parts.flatMap(drawnPart), ...asked, ...downloads.map(drawnDownload)];
  return element("div", { className: `message ${role} ${failed ? "failed" : ""}` }, speaker, ...content);
}

function drawnPart({ text, headers, rows }) {
  const listed = rows?.length && element("div", { className: "scrolls sample", tabIndex: 0 }, wrapped(headers, rows));
  return [text && element("p", {}, text), listed].filter(Boolean);
}

function wrapped(headers, rows) {
  const made = table(headers, rows);
  made.classList.add("wrapped");
  for (const cell of all("td", made)) cell.dataset.header = headers[cell.cellIndex] ?? "";
  return made;
}

function drawnQuestion({ id, subject, proposal, candidates }) {
  const targets = [...new Set([proposal, ...candidates.map(({ target }) => target)].filter(Boolean))].slice(0, OFFERED);
  // Code is approved on its own page, which shows it.
  const clickable = targets.filter((target) => !/^approve( partly)?$/.test(target));
  const buttons = clickable.map((value) => element("button", { value }, value));
  const more = element("a", { href: `/decisions/${id}` }, "Details");
  const form = element("form", { className: "asked" }, element("strong", {}, subject));
  if (proposal) form.append(element("small", {}, `“Yes” takes ${proposal}`));
  form.append(element("p", { className: "row" }, ...buttons, more));
  form.append(element("p", { className: "error", role: "alert" }));
  Object.assign(form.dataset, { question: id, run });
  return form;
}

function drawnConfirmation() {
  const buttons = ["yes", "no"].map((word) => element("button", { type: "button" }, word));
  for (const button of buttons) button.dataset.say = "";
  return element("form", { className: "asked" }, element("p", { className: "row" }, ...buttons));
}

function drawnDownload({ name, url }) {
  const link = element("a", { className: "button", href: url }, `Download ${name}`);
  link.dataset.download = name;
  return link;
}

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ; ) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    if (done) throw new Refusal("The connection broke. The reply will be here when you reload the page.");
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

async function send(message) {
  await loading;
  const response = await request("/v1/chat/stream", { message, conversation, run });
  post(drawn({ role: "person", parts: [{ text: message }] }));
  const steps = post(element("ul", { className: "notes doing" }));
  for await (const event of events(response)) {
    if (event.event === "error") throw new Refusal(event.detail);
    if (event.event === "reply") return receive(event);
    steps.append(element("li", {}, event.text));
    bringUp(steps.lastChild);
  }
}

function receive(turn) {
  [conversation, run] = [turn.conversation, turn.run ?? run];
  for (const form of all("form.asked", panel)) form.remove();
  post(drawn(turn.reply));
  if (run === panel.dataset.run) return reload();
  post(element("a", { className: "button", href: `/runs/${run}` }, "Open the run that this is about"));
}

on("submit", "#say", async (form, event) => {
  event.preventDefault();
  if (talking) return;
  const [field, { value }] = [one("#message"), one("#message")];
  [talking, field.value] = [true, ""];
  const sent = await attempt(form, async () => (await busily(() => send(value)), true));
  talking = false;
  if (!sent) field.value ||= value;
});

on("submit", "form.asked", (form, event) => {
  event.preventDefault();
  const [{ question, run }, target] = [form.dataset, event.submitter.value];
  if (isBusy()) return;
  attempt(form, async () => {
    await busily(() => call(`/v1/runs/${run}/queue`, { answers: [{ question, target }] }));
    form.replaceWith(element("p", { className: "asked" }, form.firstChild, ` → ${target}`));
    one("#message").focus();
    await reload();
  });
});

on("click", "[data-say]", ({ textContent }) => {
  one("#message").value = textContent;
  one("#message").focus();
  one("#say").requestSubmit();
});

on("click", "#chat-toggle, #chat-close", () => {
  show(panel.hidden);
  one(panel.hidden ? "#chat-toggle" : "#message").focus();
});

if (panel && sessionStorage.getItem(OPEN) && matchMedia("(min-width: 64rem)").matches) show(true);
