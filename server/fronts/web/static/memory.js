// What enters memory other than by an answer: a second reviewer's approval, and a file of mappings.

import { all, attempt, busily, counted, element, isBusy, on, one, reload, say } from "./page.js";
import { call, Refusal } from "./server.js";

function onSend(selector, send) {
  on("submit", selector, (form, event) => {
    event.preventDefault();
    if (!isBusy()) attempt(form, () => busily(() => send(new FormData(form))));
  });
}

onSend("#approve", async (fields) => {
  if (!fields.has("decisions")) throw new Refusal("Select some decisions first.");
  const { decisions } = await call("/v1/approvals", fields).catch(nameTheRow);
  await reload();
  say(`Approved ${counted(decisions.length, "decision")}.`);
});

// A refusal names a decision by its id, which the list does not show.
function nameTheRow(error) {
  const box = all(".tick:checked").find(({ value }) => error.message.includes(value));
  if (box) error.message = error.message.replace(box.value, () => `The decision that ${box.dataset.outcome}`);
  throw error;
}

onSend("#import", async (fields) => {
  if (!fields.get("attribute")) fields.delete("attribute");
  const done = await call("/v1/memory/sssom", fields);
  await reload();
  const parts = ["precedent", "suggestion", "rejection"].map((noun) => counted(done[`${noun}s`], noun));
  if (done.known) parts.push(`${done.known.toLocaleString("en")} imported before`);
  const told = [`Read ${counted(done.rows, "row")}: ${parts.join(", ")}.`, ...done.notes];
  one("#imported").replaceChildren(...told.map((text) => element("p", {}, text)));
  one("#imported").hidden = false;
  one("#imported").focus();
});
