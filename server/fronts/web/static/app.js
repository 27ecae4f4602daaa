// What every page has: links and filters that change it in place, keys, plain forms and downloads.

import { all, attempt, busily, element, isBusy, on, one, onPlainClick, reload, say, swap } from "./page.js";
import { call, follow, request } from "./server.js";
import "./ask.js";
import "./chat.js";
import "./memory.js";
import "./review.js";
import "./output.js";
import "./start.js";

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

on("submit", "form[data-post]", (form, event) => {
  event.preventDefault();
  if (isBusy()) return;
  attempt(form, () =>
    busily(async () => {
      // A field named "dataset" hides the form's own.
      const result = await call(form.getAttribute("data-post"), Object.fromEntries(new FormData(form)));
      const { then, shows } = form.dataset;
      if (then) return location.assign(ownAddress(then));
      await reload();
      if (shows) reveal(document.getElementById(shows), result[shows]);
    }),
  );
});

function reveal(place, text) {
  one("code", place).textContent = text;
  place.hidden = false;
}

// The login page takes its next address from the query, which anyone can write.
function ownAddress(address) {
  const url = URL.canParse(address, location.href) && new URL(address, location.href);
  return url.origin === location.origin ? url.href : "/";
}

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

// Fetched first, so that a refusal and the export's notes can be put in words.
onPlainClick("a[data-download]", (link) =>
  attempt(link, async () => {
    const response = await busily(() => request(link.href));
    const download = link.dataset.download || response.headers.get("Content-Disposition").match(/filename="(.*)"/)[1];
    const href = URL.createObjectURL(await response.blob());
    element("a", { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    link.closest("details")?.removeAttribute("open");
    say([`Downloaded ${download}.`, ...JSON.parse(response.headers.get("Harmolog-Notes") ?? "[]")].join(" "), 10);
  }),
);

document.addEventListener("click", ({ target }) => {
  for (const menu of all(".menu[open]")) if (!menu.contains(target)) menu.open = false;
});

// A control names its keys in `data-key`. A key does what a click on it does.
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const typing = target.matches("input:not([type=checkbox], [type=file]), textarea, select");
  if (key === "Escape" && (typing || one(".menu[open]"))) return leave(target);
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
