// Small things that every page has. Each page works without them.
(() => {
  const local = new Intl.DateTimeFormat(undefined, {
    day: "numeric", month: "short", year: "numeric",
    hour: "2-digit", minute: "2-digit", timeZoneName: "short",
  });

  function localise(root) {
    for (const time of root.querySelectorAll("time[data-local]")) {
      time.textContent = local.format(new Date(time.dateTime));
    }
  }

  async function copy(button) {
    const source = document.getElementById(button.dataset.copy) || button.previousElementSibling;
    source.select();
    // The clipboard API exists only on HTTPS and localhost, and a shared laptop is neither.
    if (navigator.clipboard) await navigator.clipboard.writeText(source.value);
    else document.execCommand("copy");
    const label = button.textContent;
    if (label === "Copied") return;
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = label), 2000);
  }

  // An element with an id and data-refresh="seconds" is replaced by its newer self, for as long
  // as that has the attribute too. When the page no longer has it, the page is reloaded.
  function refresh(element) {
    setTimeout(async () => {
      const reply = await fetch(location.href).catch(() => null);
      // A refusal is an answer, and is shown. A server that is away or busy is asked again.
      if (!reply || reply.status >= 500 || reply.status === 429) return refresh(element);
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      const newer = page.getElementById(element.id);
      if (!newer?.dataset.refresh) return location.reload();
      if (element.contains(document.activeElement)) return refresh(element);
      element.replaceWith(newer);
      localise(newer);
      refresh(newer);
    }, element.dataset.refresh * 1000);
  }

  document.addEventListener("click", ({ target }) => {
    if (target.closest("[data-copy]")) copy(target.closest("[data-copy]"));
    for (const menu of document.querySelectorAll("details.menu[open]")) {
      if (!menu.contains(target)) menu.open = false;
    }
  });

  document.addEventListener("submit", (event) => {
    const question = event.submitter?.dataset.confirm || event.target.dataset.confirm;
    if (question && !confirm(question)) event.preventDefault();
  });

  // Ratings wait in the browser's storage until the server has them: see rate-outbox.js.
  function guardUnsentRatings() {
    const unsent = Object.keys(localStorage).filter((key) => key.startsWith("clineval.unsent."));
    const signOut = document.querySelector("[data-sign-out][data-unsent-warning]");
    if (unsent.length && signOut) signOut.dataset.confirm = signOut.dataset.unsentWarning;
    // Clear-Site-Data is honoured only over HTTPS, and does not tell the other tabs.
    if (!document.querySelector("[data-signed-out]")) return;
    unsent.forEach((key) => localStorage.removeItem(key));
    localStorage.setItem("clineval.signed-out", Date.now());
  }

  localise(document);
  document.querySelectorAll("[data-refresh]").forEach(refresh);
  for (const current of document.querySelectorAll(".rail .here, .stage-tabs [aria-current]")) {
    current.scrollIntoView({ inline: "center", block: "nearest" });
  }
  try { guardUnsentRatings(); } catch { /* Storage is blocked, so nothing waits in it. */ }
})();
