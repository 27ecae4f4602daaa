// Questions about the record, in English or in SQL.

import { attempt, busily, counted, element, on, one, rewordNotes, table } from "./page.js";
import { call } from "./server.js";

const MOST_ROWS = 1000;
const WRITERS = {
  user: "",
  rule: "From the catalogue of queries.",
  precedent: "Confirmed by a person earlier.",
  llm: "Written by a model. Check that it asks what you meant.",
};

function offer(form, { name, reading, left_over }) {
  const button = element("button", { type: "button", className: "example" }, reading);
  button.addEventListener("click", () => attempt(form, () => query(form, { pick: name })));
  return element("li", {}, button, left_over.length ? ` Not used: ${left_over.join(", ")}.` : "");
}

async function showOffers(form, refusal) {
  const { offers = [] } = (await refusal.response?.json().catch(() => null)) ?? {};
  one("#offers").replaceChildren(...offers.map((near) => offer(form, near)));
  throw refusal;
}

async function query(form, more = {}) {
  one("#answer").hidden = true;
  if (!more.pick) one("#offers").replaceChildren();
  const fields = { ...Object.fromEntries(new FormData(form)), run: one("#scope").value || null, ...more };
  const asked = busily(() => call(`/v1/${form.id}`, fields).catch((refusal) => showOffers(form, refusal)));
  const { columns, rows, sql, by, notes, reading, run } = await asked;
  one("#reading").textContent = reading ? `Read as: ${reading}` : "";
  one("#sql textarea").value = sql;
  one("#writer").textContent = WRITERS[by];
  const cut = rows.length > MOST_ROWS ? [`The first ${counted(MOST_ROWS, "row")} are shown.`] : [];
  one("#answer-title").textContent = counted(rows.length, "row");
  one("#answer .notes").replaceChildren(...[...cut, ...notes].map((note) => element("li", {}, note)));
  one("#answer .sample").replaceChildren(table(columns, rows.slice(0, MOST_ROWS)));
  rewordNotes();
  const saved = one("#save").elements;
  [saved.query.value, saved.run.value] = [sql, run ?? fields.run ?? ""];
  const kept = one("#confirm")?.elements;
  if (kept) [kept.query.value, kept.question.value] = [sql, one("#ask").elements.question.value];
  one("#answer").hidden = false;
  one("#answer-title").focus();
}

on("submit", "#ask, #sql", (form, event) => {
  event.preventDefault();
  attempt(form, () => query(form));
});

on("click", "#ask [data-example]", ({ form, textContent }) => {
  form.elements.question.value = textContent;
  form.requestSubmit();
});
