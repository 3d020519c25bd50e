// Keeps the protocol editor's faults, consequences and preview up with what is typed. The server
// renders the page afresh, and only those parts are taken from it: what is being typed is never
// replaced. Without this script they appear on saving.
(() => {
  const form = document.getElementById("editor");
  if (!form) return;
  const PAUSE_MS = 250;
  const touched = new Set();
  const rendered = new Map();
  let edits = 0;
  let timer;
  let leaving = false;

  const own = (control, name) => control.querySelector(`:scope > ${name}`);

  function markUnsaved() {
    form.dataset.unsaved = "";
    form.querySelector("[data-unsaved-note]").textContent = "Not saved yet";
  }

  function takeError(control, fresh) {
    const error = own(control, ".field-error");
    let message = own(fresh, ".field-error").textContent;
    // A question that nobody has reached is not yet wrong.
    if (message === "This is needed." && !touched.has(control) && !error.textContent) message = "";
    error.textContent = message;
    own(control, ":is(input:not([type=hidden]), select, textarea)")?.setAttribute("aria-invalid", Boolean(message));
    const folded = message && control.closest("details");
    if (folded) folded.open = true;
  }

  function takeOptions(control, fresh) {
    const [options, newer] = [own(control, "[data-options]"), own(fresh, "[data-options]")];
    if (options && options.textContent !== newer.textContent && !options.contains(document.activeElement)) {
      options.replaceChildren(...newer.childNodes);
    }
  }

  // Levels become options when the dimension becomes a choice.
  function takeWords(control, fresh) {
    for (const part of ["legend", "label", "button"]) {
      const [words, newer] = [own(control, part), own(fresh, part)];
      if (words && !words.children.length && words.textContent !== newer.textContent) words.textContent = newer.textContent;
    }
  }

  function take(page) {
    const fresh = new Map([...page.querySelectorAll("[data-control]")].map((c) => [c.dataset.control, c]));
    for (const control of form.querySelectorAll("[data-control]")) {
      const newer = fresh.get(control.dataset.control);
      if (!newer) continue;
      control.hidden = newer.hidden;
      takeError(control, newer);
      takeOptions(control, newer);
      takeWords(control, newer);
      const consequence = own(control, ".consequence");
      const sentence = own(newer, ".consequence")?.textContent;
      if (consequence && consequence.textContent !== sentence) consequence.textContent = sentence;
    }
    for (const part of document.querySelectorAll("[data-live]")) {
      const newer = page.getElementById(part.id);
      // Left alone when unchanged, so that a preview keeps the answers being tried in it.
      if (rendered.get(part) === newer.innerHTML) continue;
      rendered.set(part, newer.innerHTML);
      part.replaceChildren(...newer.childNodes);
    }
  }

  async function check() {
    const asked = edits;
    const body = new FormData(form);
    body.set("do", "check");
    const reply = await fetch(location.href, { method: "POST", body, redirect: "error" }).catch(() => null);
    const text = reply?.ok && (await reply.text());
    if (text && asked === edits) take(new DOMParser().parseFromString(text, "text/html"));
  }

  document.addEventListener("input", ({ target }) => {
    if (target.form !== form) return;
    edits += 1;
    if (form.contains(target)) {
      touched.add(target.closest("[data-control]"));
      markUnsaved();
    }
    clearTimeout(timer);
    timer = setTimeout(check, target.matches("select, [type=radio], [type=checkbox]") ? 0 : PAUSE_MS);
  });

  form.addEventListener("submit", () => (leaving = true));
  form.querySelector("[data-cancel]")?.addEventListener("click", () => (leaving = true));
  addEventListener("beforeunload", (event) => {
    if ("unsaved" in form.dataset && !leaving) event.preventDefault();
  });

  if ("unsaved" in form.dataset) markUnsaved();
  const fault = form.querySelector("[data-control] > .field-error:not(:empty)")?.parentElement;
  fault?.querySelector("input:not([type=hidden]), select, textarea")?.focus();
  (fault ?? form.querySelector("[autofocus]"))?.scrollIntoView({ block: "center" });
})();
