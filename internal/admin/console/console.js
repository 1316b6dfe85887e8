// Keeps the page current. Everything else works without a script.
const live = document.getElementById("live");
const focusable = () => [...document.querySelectorAll("main :is(a, pre)")];
let shown = document.querySelector("main").innerHTML;

async function refresh() {
  const response = await fetch(location.pathname + location.search);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
  if (fresh.innerHTML === shown || !getSelection().isCollapsed) return;
  shown = fresh.innerHTML;
  const focused = document.activeElement;
  const position = focusable().indexOf(focused);
  document.querySelector("main").replaceWith(fresh);
  // Someone on the keyboard keeps their place.
  if (position >= 0) (focusable().find((e) => e.href && e.href === focused.href) ?? focusable()[position])?.focus({ preventScroll: true });
}

async function follow() {
  let state = "Live, read-only";
  if (!document.hidden) await refresh().catch(() => (state = "Not connected"));
  if (live.textContent !== state) live.textContent = state;
  setTimeout(follow, 1000);
}
follow();

addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target.tagName !== "INPUT") {
    event.preventDefault();
    document.querySelector("input").focus();
  }
});
