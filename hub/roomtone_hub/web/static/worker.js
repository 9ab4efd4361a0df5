// The service worker. It stores nothing: it only gives a plain page when the hub is out of reach,
// as an installed app has no address bar and no button to reload.

const GIVE_UP_AFTER_MS = 15_000; // with a VPN off, a connection hangs for minutes
const FROM_A_PROXY = [502, 504];
const AWAY = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Roomtone is out of reach</title>
<style>
  :root { color-scheme: light dark; font: 1.05rem/1.55 system-ui, sans-serif; }
  main { max-width: 30rem; margin: 20vh auto 0; padding: 1rem; }
  h1 { font-size: 1.5rem; font-weight: 600; }
  button { padding: 0.6rem 1.2rem; font: inherit; }
</style>
<main>
  <h1>The hub is out of reach</h1>
  <p>At home, check that you are on the Wi-Fi and that the hub is running. Away, turn on your VPN.
  <p><button onclick="location.reload()">Try again</button>
</main>`;

// The browser's own request, made ahead, still tells the hub which site it came from.
addEventListener("activate", (event) => event.waitUntil(registration.navigationPreload?.enable()));
addEventListener("install", () => skipWaiting());
addEventListener("fetch", (event) => {
  if (event.request.mode === "navigate") event.respondWith(pageFor(event));
});

async function pageFor({ preloadResponse, request }) {
  const asked = Promise.resolve(preloadResponse).then((early) => early ?? fetch(request));
  const late = new Promise((resolve) => setTimeout(resolve, GIVE_UP_AFTER_MS));
  const answer = await Promise.race([asked, late]).catch(() => null);
  if (answer && !FROM_A_PROXY.includes(answer.status)) return answer;
  return new Response(AWAY, { status: 503, headers: { "Content-Type": "text/html" } });
}
