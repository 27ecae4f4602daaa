// Answering: one question, several at once, a step, and undo.

import { all, attempt, busily, element, isBusy, on, one, reload, say, swap, whenShown } from "./page.js";
import { call, Refusal } from "./server.js";

function answersFor(target) {
  const { question, dataset, value } = one("#question").dataset;
  const reason = one("#reason").value;
  const kept = target && one("#also:checked") ? JSON.parse(one("#also").dataset.fed) : [];
  const answers = [...kept, target].map((target) => ({ question, target, reason }));
  if (one("#everywhere:checked")) answers.push({ kind: "value", column: "*", dataset, value, target, reason });
  return answers;
}

// In the queue, the reply is the next page.
async function inQueue(action, body) {
  const { run, place } = one("#review").dataset;
  try {
    await swap(`/runs/${run}/${action}${place}`, { body, remember: false });
  } catch (error) {
    if (error.status !== 409) throw error;
    await swap(`/runs/${run}${place}`, { remember: false });
    const told = `Nothing was changed. ${error.message}`;
    one("#review").prepend(element("p", { className: "notice", role: "alert" }, told));
    return false;
  }
  const now = one("#review").dataset.place;
  if (now !== place || location.search.includes("question=")) history.replaceState(null, "", `/runs/${run}${now}`);
  return true;
}

async function record(run, answers) {
  if (one("#review")) {
    if (await inQueue("answer", { answers })) say(`Recorded: ${one("#undo")?.dataset.undoes ?? "nothing new"}.`);
    return;
  }
  const { notes } = await busily(() => call(`/v1/runs/${run}/queue`, { answers }));
  await reload();
  say(["Recorded.", ...notes].join(" "), 10);
}

async function answer(target) {
  if (isBusy()) return;
  await attempt(one(".answering"), async () => {
    await record(one("#question").dataset.run, answersFor(target));
    const successor = one("#successor");
    if (successor) await swap(successor.href);
  });
}

on("click", "[data-answer]", (button) => {
  if (!("needsReason" in button.dataset) || one("#reason").value.trim()) return answer(button.dataset.answer);
  one("#reason").focus();
  say("Give your reason, and then choose it again.");
});

on("click", "[data-undo]", (button) => {
  const { undo: operation, undoes } = button.dataset;
  if (!isBusy()) attempt(null, async () => (await inQueue("undo", { operation })) && say(`Undone: ${undoes}.`));
});

// Several at once

on("click", "[data-bulk]", (button) =>
  attempt(button, () => {
    const ticked = all(".tick:checked");
    const accepts = button.dataset.bulk === "accept";
    if (isBusy()) return;
    if (!ticked.length) throw new Refusal("Select some questions first.");
    if (accepts && ticked.some((box) => !box.dataset.best)) throw new Refusal("One of these has no candidate.");
    const reason = one("#reason")?.value ?? "";
    const answers = ticked.map((box) => ({ question: box.value, target: accepts ? box.dataset.best : "", reason }));
    return record(one("#review").dataset.run, answers);
  }),
);

function countTicks() {
  if (!one("#bulk")) return;
  const count = all(".tick:checked").length;
  one("#ticked").textContent = count ? `${count} selected` : "Select this page";
  one("#bulk-actions").hidden = !count;
  Object.assign(one("#tick-all"), { checked: count > 0, indeterminate: count > 0 && count < all(".tick").length });
}

on("change", ".tick", countTicks);
on("change", "#tick-all", ({ checked }) => {
  for (const box of all(".tick")) box.checked = checked;
  countTicks();
});

whenShown(() => {
  countTicks();
  const [list, current] = [one(".queue ol"), one(".queue [aria-current]")];
  if (current) list.scrollTop = current.offsetTop - (list.clientHeight - current.clientHeight) / 2;
});

// Searching the standard

let searching = Promise.resolve();

async function search(field) {
  const typed = field.value;
  const query = new URLSearchParams({ search: typed, limit: 30 });
  const { targets } = await call(`/v1/decisions/${one("#question").dataset.question}/targets?${query}`);
  if (!field.isConnected || field.value !== typed) return;
  const options = targets.map((target, n) => element("li", { role: "option", id: `found-${n}` }, target));
  const none = element("li", { className: "faint" }, "Nothing in the standard has those words.");
  one("#found").replaceChildren(...(options.length ? options : [none]));
  showFound(document.activeElement === field);
  point(options[0]);
}

function showFound(shown) {
  one("#found").hidden = !shown;
  one("#search").ariaExpanded = String(shown);
}

function point(option) {
  if (!option) return one("#search").removeAttribute("aria-activedescendant");
  for (const other of all("#found [role=option]")) other.ariaSelected = String(other === option);
  one("#search").setAttribute("aria-activedescendant", option.id);
  option.scrollIntoView({ block: "nearest" });
}

// One search at a time, and none for a text that has been typed over since.
on("input", "#search[role=combobox]", (field) => {
  const typed = field.value;
  searching = searching.then(() => field.isConnected && field.value === typed && attempt(field, () => search(field)));
});
on("focusout", "#search[role=combobox]", (field) => field === one("#search") && showFound(false));
on("mousedown", "#found", (_, event) => event.preventDefault());
on("click", "#found [role=option]", (option) => answer(option.textContent));

on("keydown", "#search[role=combobox]", (field, event) => {
  const step = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
  if (!step) return;
  event.preventDefault();
  const pointed = one("#found [aria-selected=true]");
  if (one("#found").hidden) attempt(field, () => search(field));
  else point(pointed?.[step] ?? pointed);
});

on("submit", "#other", async (form, event) => {
  event.preventDefault();
  if (!one("[role=combobox]", form)) return answer(one("#search").value);
  await searching;
  const pointed = form.isConnected && one("#found:not([hidden]) [aria-selected=true]");
  if (pointed) answer(pointed.textContent);
});

on("keydown", "#reason", (_, event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  one("#question-title").focus();
});

// Steps that shape a table

on("change", "#step [name=kind]", ({ selectedIndex, form }) => {
  for (const label of all("[data-words]", form)) label.textContent = label.dataset.words.split(";")[selectedIndex];
  for (const field of all("[data-examples]", form)) {
    field.placeholder = `Such as ${field.dataset.examples.split(";")[selectedIndex]}`;
  }
});

// A preview is of the words as they were.
on("input", "#step", () => one("#effect").replaceChildren());
