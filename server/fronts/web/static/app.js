// What every page has: links and filters that change it in place, and keys.

import { all, attempt, busily, isBusy, on, one, onPlainClick, reload, rewordNotes, say, swap, whenShown } from "./page.js";
import { call, follow } from "./server.js";
import "./ask.js";
import "./chat.js";
import "./forms.js";
import "./memory.js";
import "./review.js";
import "./output.js";
import "./start.js";

whenShown(rewordNotes);

// By the second click of a double-click, another question may lie under the pointer.
document.addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button, [role=option]")) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  },
  { capture: true },
);

onPlainClick("a[data-swap]", (link) => attempt(null, () => swap(link.href)));

let shownPath = location.pathname + location.search;
document.addEventListener("shown", () => (shownPath = location.pathname + location.search));
addEventListener("popstate", () => shownPath === location.pathname + location.search || attempt(null, reload));

function filter(form) {
  const fields = [...new FormData(form)].filter(([, value]) => value);
  return attempt(null, () => swap(`${location.pathname}?${new URLSearchParams(fields)}`));
}
on("submit", "form[data-filter]", (form, event) => (event.preventDefault(), filter(form)));
on("change", "form[data-filter] select", (select) => filter(select.form));

// Answers do not write the output, so that they are quick. The way to it does.
onPlainClick("a[data-resume]", (link) =>
  attempt(null, () =>
    busily(async () => {
      say("Writing the output…", 600);
      const { job } = await call("/v1/jobs/resume", { run: link.dataset.resume });
      await follow(job, (doing) => say(doing, 600));
      location.assign(link.href);
    }),
  ),
);

document.addEventListener("click", ({ target }) => {
  for (const menu of all(".menu[open]")) if (!menu.contains(target)) menu.open = false;
});

// A control names its keys in `data-key`. A key does what a click on it does.
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const typing = target.matches("input:not([type=checkbox], [type=file]), textarea, select");
  // What lies over the page, or beside it, keeps its keys to itself.
  if (one(":popover-open") && key !== "?") return;
  const chats = target.closest("#chat");
  if (key === "Escape" && (typing || chats || one(".menu[open]"))) return leave(target);
  if (chats) return void (key.length === 1 && key !== " " && one("#message").focus());
  if (typing || (key === "Enter" && target.matches("a, button, summary, input"))) return;
  // Caps Lock must not turn an answer to one question into an answer to all that are selected.
  const name = key.length === 1 && !event.shiftKey ? key.toLowerCase() : key;
  const control = all("[data-key]").find((candidate) => candidate.dataset.key.split(" ").includes(name));
  if (!control) return;
  event.preventDefault();
  // A key that is held, or pressed too early, would answer a question that nobody has seen.
  if (isBusy() || (event.repeat && !control.matches("a"))) return;
  if (control.matches("input:not([type=checkbox]), summary")) control.focus();
  if (!control.matches("input:not([type=checkbox])")) control.click();
});

function leave(field) {
  const menu = one(".menu[open]");
  if (menu) menu.open = false;
  (menu ? one("summary", menu) : (one("#question-title") ?? field.closest("main") ?? one("#main"))).focus();
}
