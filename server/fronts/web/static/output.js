// The output is one stop for the Tab key. Within it, arrow keys move.

import { on, one, whenShown } from "./page.js";

const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

on("keydown", "#cells a", (link, event) => {
  if (!MOVES[event.key] || event.altKey) return;
  event.preventDefault();
  const [[down, right], cell] = [MOVES[event.key], link.parentElement];
  const next = one("#cells").rows[cell.parentElement.rowIndex + down]?.cells[cell.cellIndex + right]?.firstElementChild;
  if (!next) return;
  [link.tabIndex, next.tabIndex] = [-1, 0];
  next.focus();
});

let told;
whenShown(() => {
  const current = one("#cells [aria-current]");
  current?.scrollIntoView({ block: "nearest", inline: "nearest" });
  // Closing a story goes back to its cell.
  if (!current && told && document.activeElement.id === "main") document.getElementById(told)?.focus();
  told = current?.id;
});

on("click", ".pager a", () => one("#sheet")?.scrollTo({ top: 0 }));
