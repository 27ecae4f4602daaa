// Forms that an operation answers, and downloads. A form says where it goes, and what becomes of the reply.

import { all, attempt, busily, element, isBusy, on, one, onPlainClick, reload, rewordNotes, say } from "./page.js";
import { follow, request } from "./server.js";

on("submit", "form[data-post], form[data-get]", (form, event) => {
  event.preventDefault();
  if (!isBusy()) attempt(form, () => busily(() => send(form, event.submitter)));
});

async function send(form, button) {
  // A field named "dataset" hides the form's own.
  const said = (name) => form.getAttribute(`data-${name}`);
  const given = [...new FormData(form, button)].filter(([, value]) => (value instanceof File ? value.name : value));
  if (said("get")) return save(await request(`${said("get")}?${new URLSearchParams(given)}`));
  const body = new FormData();
  for (const [name, value] of given) body.append(name, value);
  for (const { name, dataset } of all("[data-default]", form)) {
    if (!body.has(name)) body.append(name, await (await request(dataset.default)).blob(), name);
  }
  const place = said("into") && document.getElementById(said("into"));
  place?.replaceChildren();
  const address = said("post").replace(/{(\w+)}/, (_, name) => encodeURIComponent(body.get(name)));
  // Only a form can hold files and lists, but it rewrites the ends of lines.
  const asForm = place || one("[type=file], [name=heads]", form);
  const response = await request(address, asForm ? body : Object.fromEntries(given));
  if (said("saves") !== null) return save(response);
  if (place) return show(place, await response.text());
  const result = await response.json();
  if (said("follows") !== null) {
    await follow(result.job, (doing) => say(doing, 600));
    return location.assign(`/jobs/${result.job}`);
  }
  if (said("then")) return location.assign(ownAddress(said("then")));
  await reload();
  if (said("shows")) reveal(document.getElementById(said("shows")), result[said("shows")]);
  say([said("done") ?? "", ...(result.faults ?? []), ...(result.notes ?? [])].join(" ").trim(), 12);
}

function show(place, markup) {
  place.replaceChildren(...new DOMParser().parseFromString(markup, "text/html").body.childNodes);
  rewordNotes();
  one("[tabindex]", place).focus();
  place.scrollIntoView({ block: "nearest" });
}

function reveal(place, text) {
  one("code", place).textContent = text;
  place.hidden = false;
}

// The login page takes its next address from the query, which anyone can write.
function ownAddress(address) {
  const url = URL.canParse(address, location.href) && new URL(address, location.href);
  return url.origin === location.origin ? url.href : "/";
}

// Fetched first, so that a refusal and the export's notes can be put in words.
onPlainClick("a[data-download]", (link) =>
  attempt(link, async () => {
    await save(await busily(() => request(link.href)), link.dataset.download);
    link.closest("details")?.removeAttribute("open");
  }),
);

async function save(response, name) {
  const download = name || response.headers.get("Content-Disposition").match(/filename="(.*)"/)[1];
  const href = URL.createObjectURL(await response.blob());
  element("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  const notes = JSON.parse(response.headers.get("Harmolog-Notes") ?? "[]");
  say([`Downloaded ${download}.`, ...notes].join(" "), notes.length ? 30 : 10);
}
