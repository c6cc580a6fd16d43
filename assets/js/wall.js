// Rotates the wall's slides and polls the server for newer ones. After any failure, the last slides stay displayed.
// The wall is not a Dash page: Dash ignores this file, and it uses no other script.
(() => {
  const POLL_INTERVAL_MS = 5000;
  const REQUEST_TIMEOUT_MS = 120_000;
  const MS_PER_DAY = 86_400_000;
  const TIMESTAMP_FORMAT = { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" };
  const slideDurationMs = 1000 * document.body.dataset.seconds;
  let slideContainer = document.querySelector("main");
  let slideIndex = 0;
  let isPaused = false;
  let rotationTimer;
  let firstFailureTime; // of the current run of failed requests
  let failureReason = ""; // the server's explanation of the last failure

  /** Set the `text` of the element `id` only if it differs, since a screen reader announces every write. */
  function setText(id, text) {
    const element = document.getElementById(id);
    if (element.textContent !== text) element.textContent = text;
  }

  /** Show the slide at `index`, which wraps around, and schedule the next one. */
  function showSlide(index) {
    const slides = slideContainer.querySelectorAll("section");
    slideIndex = slides.length ? (index + slides.length) % slides.length : 0;
    for (const slide of slides) slide.hidden = slide !== slides[slideIndex];
    if (slides.length) {
      slideContainer.dataset.features = slides[slideIndex].dataset.drawn;
      const prefix = isPaused ? "Paused · " : "";
      setText("position", `${prefix}${slideIndex + 1} / ${slides.length}`);
    } else {
      setText("position", "");
    }
    clearTimeout(rotationTimer);
    if (!isPaused) rotationTimer = setTimeout(showSlide, slideDurationMs, slideIndex + 1);
  }

  /** Replace the slides if the server has a newer version. Throw if the request fails. */
  async function refreshSlides() {
    const query = new URLSearchParams(location.search);
    query.set("version", slideContainer.dataset.version ?? "");
    failureReason = "";
    const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
    const response = await fetch(`${document.body.dataset.slides}?${query}`, { signal });
    if (response.status === 401) return location.reload(); // the sign-in page says why the session ended
    const html = await response.text();
    if (response.status === 204) return;
    if (response.status === 503 && response.headers.get("Content-Type")?.startsWith("text/plain")) failureReason = html;
    const newContainer = new DOMParser().parseFromString(html, "text/html").querySelector("main[data-version]");
    if (!response.ok || !newContainer) throw new Error(`The response with status ${response.status} has no slides`);
    slideContainer.replaceWith(newContainer);
    slideContainer = newContainer;
    const slideCount = slideContainer.querySelectorAll("section").length;
    showSlide(slideIndex < slideCount ? slideIndex : 0);
  }

  /** Show the connection and data age warnings. The age uses the local clock, so it also grows while offline. */
  function updateWarnings() {
    const failureLabel = firstFailureTime?.toLocaleString("en-GB", TIMESTAMP_FORMAT);
    setText("offline", failureLabel ? `Not updated since ${failureLabel}` : "");
    setText("failure", failureReason);
    const ageDays = Math.floor((Date.now() - new Date(`${slideContainer.dataset.newest}T00:00`)) / MS_PER_DAY);
    setText("stale", ageDays > slideContainer.dataset.staleDays ? `${ageDays.toLocaleString("en")} days old` : "");
  }

  /** Refresh the slides and the warnings, and schedule the next poll. */
  async function pollServer() {
    try {
      await refreshSlides();
      firstFailureTime = null;
    } catch {
      firstFailureTime ??= new Date();
    }
    updateWarnings();
    setTimeout(pollServer, Math.min(POLL_INTERVAL_MS, 5 * slideDurationMs));
  }

  function togglePause() {
    isPaused = !isPaused;
    showSlide(slideIndex);
  }

  function toggleFullscreen() {
    if (document.fullscreenElement) document.exitFullscreen();
    else document.documentElement.requestFullscreen();
  }

  const showPreviousSlide = () => showSlide(slideIndex - 1);
  const showNextSlide = () => showSlide(slideIndex + 1);
  const KEY_HANDLERS = {
    " ": togglePause,
    ArrowLeft: showPreviousSlide,
    ArrowRight: showNextSlide,
    PageUp: showPreviousSlide, // presentation remotes send PageUp and PageDown
    PageDown: showNextSlide,
    f: toggleFullscreen,
    F: toggleFullscreen,
  };
  addEventListener("keydown", (event) => {
    if (!KEY_HANDLERS[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    KEY_HANDLERS[event.key]();
  });
  addEventListener("click", ({ target }) => KEY_HANDLERS[target.dataset.key]?.());
  pollServer();
})();
