// Talking to the server. A refusal becomes an Error whose message is meant for the person.

import { forThePage } from "./wording.js";

export class Refusal extends Error {
  constructor(message, status) {
    super(forThePage(message));
    this.status = status;
  }
}

export async function request(address, body) {
  const json = body !== undefined && !(body instanceof FormData);
  const response = await fetch(address, {
    method: body === undefined ? "GET" : "POST",
    headers: json ? { "Content-Type": "application/json" } : {},
    body: json ? JSON.stringify(body) : body,
  }).catch(() => {
    throw new Refusal("The server does not answer. Check that it is running, then try again.", 0);
  });
  if (!response.ok) throw Object.assign(new Refusal(await reasonOf(response.clone()), response.status), { response });
  return response;
}

async function reasonOf(response) {
  if (response.status === 401 && location.pathname !== "/login") return "Your login has ended. Reload the page.";
  const text = await response.text();
  if (response.headers.get("Content-Type")?.includes("json")) return JSON.parse(text).detail;
  const told = new DOMParser().parseFromString(text, "text/html").getElementById("refusal");
  return told?.textContent ?? `The server failed (status ${response.status}). Its log says why.`;
}

export async function call(address, body) {
  return (await request(address, body)).json();
}

// Gives a background job's result, and reports its progress meanwhile.
export async function follow(job, report) {
  for (let pause = 50; ; pause = Math.min(pause * 1.3, 1000)) {
    const { status, progress, error, result } = await call(`/v1/jobs/${job}`);
    if (status === "done") return result;
    if (status === "failed") throw new Refusal(error);
    if (status === "cancelled") throw new Refusal("Cancelled. What was done so far is kept in the list of runs.");
    const stuck = status === "waiting" && pause === 1000 && !(await call("/v1/jobs?limit=1")).workers;
    report(stuck ? "No worker is running. Start one with: harmolog worker" : `${progress || "Working"}…`);
    await new Promise((resume) => setTimeout(resume, pause));
  }
}
