// What the page says while there is no game to show. The server's and the players' words only ever go into `textContent`.

const element = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

element("name").value = new URLSearchParams(location.search).get("name") ?? `guest ${Math.ceil(Math.random() * 999)}`;

export const playerName = () => element("name").value;

export function showConnecting() {
  element("title").textContent = "Connecting…";
}

export function showGame() {
  element("status").hidden = true;
  element("glcanvas").focus();
}

/**
 * The form loads the page anew, which also brings a new build if the server has one.
 * @param {string} title
 * @param {string} reason
 */
export function showEnding(title, reason) {
  element("title").textContent = title;
  element("reason").textContent = reason;
  element("status").hidden = element("rejoin").hidden = false;
  element("glcanvas").inert = true;
  element("again").focus();
}

// Reloading while the server is down would leave the browser's error page, with no way to rejoin.
element("rejoin").addEventListener("submit", async (event) => {
  event.preventDefault();
  showConnecting();
  try {
    await fetch(location.pathname, { method: "HEAD", signal: AbortSignal.timeout(5000) });
    /** @type {HTMLFormElement} */ (event.target).submit();
  } catch {
    showEnding("Could not join", "the server does not answer");
  }
});
