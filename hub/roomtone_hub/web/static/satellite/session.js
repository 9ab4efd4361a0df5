// Calling the hub as this browser's sign-in, which is a cookie and a key (docs/reference/api.md).

const KEY = "roomtone-key";
const SIGNED_OUT = 4401;

/** `fetch`, for the hub's API. If the sign-in has ended, the sign-in page takes over. */
export async function hubFetch(path, options = {}) {
  const headers = new Headers(options.headers);
  headers.set("Roomtone-Key", localStorage.getItem(KEY) ?? "");
  const response = await fetch(path, { ...options, headers });
  if (response.status === 401) showSignIn();
  return response;
}

/** `new WebSocket`, for a path on the hub. */
export function hubSocket(path) {
  const url = new URL(path, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  url.searchParams.set("key", localStorage.getItem(KEY) ?? "");
  const socket = new WebSocket(url);
  let opened = false;
  socket.addEventListener("open", () => (opened = true));
  socket.addEventListener("close", ({ code }) => {
    if (code === SIGNED_OUT) showSignIn();
    // A browser does not tell a page why a socket was refused.
    else if (!opened) hubFetch("/api/sign-ins").catch(() => {});
  });
  return socket;
}

export async function signOut() {
  await hubFetch("/api/sign-ins/current", { method: "DELETE" });
  localStorage.removeItem(KEY);
  showSignIn();
}

function showSignIn() {
  location.replace("/sign-in");
}
