// Dash does not report failed requests. This shows a notice until the next request succeeds. If the session has
// expired it reloads the page, which redirects to the sign-in form.
new PerformanceObserver((entryList) => {
  for (const { name: url, responseStatus: status } of entryList.getEntries()) {
    if (status === 401) return location.reload();
    if (epicarta.dashAdapter.isCallbackUrl(url) || /\/map-payload\b/.test(url)) {
      document.body.classList.toggle("unanswered", status === 0 || status >= 500);
    }
  }
}).observe({ type: "resource" });
