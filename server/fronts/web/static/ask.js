// Questions about the record, in English or in SQL.

import { attempt, busily, counted, element, on, one, table } from "./page.js";
import { call } from "./server.js";

const MOST_ROWS = 1000;
const WRITERS = {
  user: "",
  rule: "Written by the built-in rules.",
  precedent: "Confirmed by a person earlier.",
  llm: "Written by a model. Check that it asks what you meant.",
};

async function query(form) {
  one("#answer").hidden = true;
  const fields = { ...Object.fromEntries(new FormData(form)), run: one("#scope").value || null };
  const { columns, rows, sql, by, notes } = await busily(() => call(`/v1/${form.id}`, fields));
  one("#sql textarea").value = sql;
  one("#writer").textContent = WRITERS[by];
  const cut = rows.length > MOST_ROWS ? [`The first ${counted(MOST_ROWS, "row")} are shown.`] : [];
  one("#answer-title").textContent = counted(rows.length, "row");
  one("#answer .notes").replaceChildren(...[...cut, ...notes].map((note) => element("li", {}, note)));
  one("#answer .sample").replaceChildren(table(columns, rows.slice(0, MOST_ROWS)));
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
