// A new run: files and how they are read, columns, and progress.

import { all, attempt, busily, counted, element, on, one, table } from "./page.js";
import { call, follow, Refusal, request } from "./server.js";

const uploads = new Set();

class Upload {
  columns = [];
  describes = [];
  readings = 0;

  constructor(file) {
    this.file = file;
    this.section = one("#upload").content.firstElementChild.cloneNode(true);
    this.part("name").placeholder = file.name.replace(/(\.[^.]*)?(\.gz)?$/, "");
    this.part("remove").addEventListener("click", () => this.remove());
    this.section.addEventListener("change", ({ target }) => this.changed(target));
    one("#uploads").append(this.section);
    uploads.add(this);
    this.reading = this.read();
  }

  part(name) {
    return one(`[data-part=${name}]`, this.section);
  }

  changed(field) {
    this.stored = null;
    if (field !== this.part("name")) this.reading = this.read();
  }

  remove() {
    uploads.delete(this);
    this.section.remove();
    pairDictionaries();
    one("#files").focus();
  }

  form(fields) {
    const given = all("[data-reading]", this.section).filter((f) => (f.type === "checkbox" ? f.checked : f.value));
    const reading = Object.fromEntries(given.map((f) => [f.dataset.reading, f.type === "checkbox" || f.value]));
    const [dictionary = this.dictionary?.file] = this.part("dictionary").files;
    return formData({ file: this.file, dictionary, reading: given.length ? JSON.stringify(reading) : null, ...fields });
  }

  async read() {
    const turn = (this.readings += 1);
    this.part("title").textContent = `Reading ${this.file.name}…`;
    const preview = await attempt(this.section, () => {
      requireSmallEnough(this.file);
      return busily(() => call("/v1/preview", this.form({ rows: 5, quick: true })));
    });
    if (turn !== this.readings) return;
    [this.columns, this.describes] = [preview?.columns ?? [], preview?.describes ?? []];
    this.isLarge = preview?.row_count === null;
    this.show(preview);
    pairDictionaries();
  }

  show(preview) {
    const rows = preview && !this.isLarge ? `${counted(preview.row_count, "row")}, ` : "";
    const shape = preview ? rows + counted(preview.columns.length, "column") : "not read";
    this.part("title").replaceChildren(this.file.name, " ", element("span", { className: "faint" }, shape));
    this.part("notes").replaceChildren(...(preview?.notes ?? []).map((note) => element("li", {}, note)));
    this.part("rows").replaceChildren(preview ? table(preview.columns, preview.rows) : "");
    this.part("rows").hidden = !preview;
    for (const field of all("input[data-reading]", this.section)) {
      field.placeholder = preview?.reading[field.dataset.reading] ?? "";
    }
    if (!preview) one("details", this.section).open = true;
  }

  // Kept, so that starting again after a refusal adds no second version.
  async store(project, report) {
    await this.reading;
    if (!this.columns.length) throw new Refusal(`${this.file.name} was not read. Correct that, or remove it.`);
    if (this.stored?.project !== project) {
      const form = this.form({ project, name: this.part("name").value.trim() || null });
      const reply = await call(this.isLarge ? "/v1/jobs/dataset" : "/v1/datasets", form);
      this.stored = this.isLarge ? await follow(reply.job, report) : reply;
    }
    return this.stored.dataset.id;
  }
}

const tables = () => [...uploads].filter(({ describes }) => !describes.length);

// A REDCap dictionary is no table of data. It goes with each file that is mostly of its fields.
function pairDictionaries() {
  const dictionaries = [...uploads].filter(({ describes }) => describes.length);
  for (const upload of tables()) {
    const fits = ({ describes }) => 2 * upload.columns.filter((c) => describes.includes(c)).length > upload.columns.length;
    const dictionary = dictionaries.find(fits);
    if (dictionary === upload.dictionary || !upload.columns.length) continue;
    upload.dictionary = dictionary;
    upload.changed();
  }
  for (const dictionary of dictionaries) {
    const names = tables().filter((upload) => upload.dictionary === dictionary).map(({ file }) => file.name);
    const use = names.length ? `It describes ${names.join(", ")}.` : "It describes no file here, and is not used.";
    dictionary.part("notes").replaceChildren(element("li", {}, `A REDCap dictionary. ${use}`));
    dictionary.part("rows").hidden = true;
  }
  listColumns();
}

function requireSmallEnough(file) {
  const most = Number(one("#start").dataset.maxBytes);
  if (file.size > most) throw new Refusal(`It is over ${most / 2 ** 20} MiB. Compress it with gzip.`);
}

function formData(fields) {
  const form = new FormData();
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values ?? []].flat()) form.append(name, value);
  }
  return form;
}

async function add(files) {
  await Promise.all([...files].map((file) => new Upload(file).reading));
  if (document.activeElement.matches("#files, body")) one("#find-column").focus({ preventScroll: true });
}

// Columns

const chosenColumns = () => all("#columns :checked").map((box) => box.value);

function listColumns() {
  const stored = all("[name=stored]:checked").flatMap((box) => JSON.parse(box.dataset.columns));
  const names = new Set([...stored, ...tables().flatMap((upload) => upload.columns)]);
  const chosen = new Set(chosenColumns());
  const box = (value) => element("input", { type: "checkbox", value, checked: chosen.has(value) });
  const labels = [...names].map((name) => element("label", { className: "check" }, box(name), name));
  one("#columns").replaceChildren(...labels);
  one("#columns-section").hidden = one("#target-section").hidden = !names.size;
  showColumns();
}

function showColumns() {
  const typed = one("#find-column").value.trim().toLowerCase();
  const [chosen, labels] = [chosenColumns(), all("#columns label")];
  for (const label of labels) label.hidden = !label.textContent.toLowerCase().includes(typed);
  one("#clear-columns").hidden = !chosen.length;
  one("#columns-count").textContent = chosen.length
    ? `Only ${chosen.length} of ${labels.length}: ${chosen.join(", ")}`
    : `All ${counted(labels.length, "column")} are used, unless you choose some.`;
}

function chooseFirst(field) {
  const boxes = all("#columns label:not([hidden]) input");
  const box = boxes.find(({ value }) => value.toLowerCase() === field.value.trim().toLowerCase()) ?? boxes[0];
  if (!box || !field.value) return;
  [box.checked, field.value] = [!box.checked, ""];
  showColumns();
}

// The run

async function start(form) {
  const report = (doing) => (one("#progress").textContent = doing);
  const { project, target, target_file, reuse, submission } = form.elements;
  const datasets = all("[name=stored]:checked").map((box) => box.value);
  await Promise.all([...uploads].map(({ reading }) => reading));
  for (const upload of tables()) {
    report(`Storing ${upload.file.name}…`);
    datasets.push(await upload.store(project.value.trim(), report));
  }
  const standard = target.value ? { target: target.value } : { target_file: target_file.files[0] };
  const settings = { project: project.value, reuse: reuse.checked, submission: submission.checked, columns: chosenColumns() };
  const { run, job } = await call("/v1/jobs/run", formData({ datasets, ...standard, ...settings }));
  Object.assign(one("#cancel"), { hidden: false, value: job });
  await follow(job, report);
  location.assign(`/runs/${run}`);
}

on("submit", "#start", async (form, event) => {
  event.preventDefault();
  if (one("#begin").ariaDisabled) return;
  one("#begin").ariaDisabled = "true";
  one("#begin").scrollIntoView({ block: "nearest" });
  await attempt(one("#begin"), () => busily(() => start(form)));
  one("#progress").replaceChildren();
  one("#cancel").hidden = true;
  one("#begin").ariaDisabled = null;
});

on("keydown", "#start", (form, event) => {
  if (event.key !== "Enter") return;
  const starts = event.ctrlKey || event.metaKey;
  // In a field, Enter must not start the run before its other choices are made.
  if (starts || event.target.matches("input:not([type=file])")) event.preventDefault();
  if (starts && !one("#target-section").hidden) form.requestSubmit();
  else if (event.target.id === "find-column") chooseFirst(event.target);
  else if (event.target.matches("[data-reading]")) commit(event.target);
});

function commit(field) {
  field.blur();
  field.focus();
}

on("click", "#cancel", (button) => attempt(button, () => call(`/v1/jobs/${button.value}/cancel`, {})));
on("change", "#files", (field) => (add(field.files), (field.value = "")));
on("change", "[name=stored]", listColumns);
on("change", "#columns", showColumns);
on("input", "#find-column", showColumns);
on("click", "#clear-columns", () => {
  for (const box of all("#columns :checked")) box.checked = false;
  showColumns();
  one("#find-column").focus();
});
on("change", "#target", ({ value, form }) => {
  one("#target-file").hidden = Boolean(value);
  form.elements.target_file.required = !value;
});

const form = one("#start");
if (form) {
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      event.preventDefault();
      one("#drop").classList.toggle("over", type === "dragover");
      if (type === "drop") add(event.dataTransfer.files);
    });
  }
  listColumns();
  const { example } = form.dataset;
  if (example) attempt(null, async () => add([new File([await (await request(example)).blob()], "example.csv")]));
}
