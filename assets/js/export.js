// Downloads the file that an export button names. The server builds it from the view state in the URL.
(() => {
  const POLL_INTERVAL_MS = 500;
  const ERROR_DISPLAY_MS = 8000;
  const OBJECT_URL_LIFETIME_MS = 60_000;
  const CHART_IMAGE_OPTIONS = { width: 960, height: 540, scale: 2 };

  /** Return the form fields that identify the chart around `button`, if there is one. */
  function buildRequestBody(button) {
    const chart = button.closest("[data-chart]");
    if (!chart) return new URLSearchParams();
    return new URLSearchParams({ chart: chart.dataset.chart, part: chart.closest("#tab, #panel, #card")?.id });
  }

  /** Post `body` to `url` until the status is not 202, passing progress to `showMessage`. Throw on an error status. */
  async function pollExport(url, body, showMessage) {
    let response = await fetch(url, { method: "POST", body });
    while (response.status === 202) {
      showMessage(await response.text());
      await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
      response = await fetch(url, { method: "POST", body });
    }
    if (response.status === 422) throw new Error(await response.text());
    if (!response.ok) throw new Error("The export failed. Try again.");
    return response;
  }

  /** Save the body of `response`. For the `fileName` chart.png it is a Plotly figure, which is rasterized first. */
  async function saveResponse(response, fileName) {
    const link = document.createElement("a");
    link.download = decodeURIComponent(response.headers.get("X-File-Name"));
    if (fileName === "chart.png") link.href = await Plotly.toImage(await response.json(), CHART_IMAGE_OPTIONS);
    else link.href = URL.createObjectURL(await response.blob());
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), OBJECT_URL_LIFETIME_MS);
  }

  document.addEventListener("click", async ({ target }) => {
    const fileName = target.dataset?.export;
    if (!fileName) return;
    const statusElement = document.querySelector(".exporting");
    const baseUrl = document.querySelector("[data-exports]").dataset.exports;
    const showMessage = (text) => {
      statusElement.textContent = text;
    };
    showMessage("Exporting…");
    try {
      const response = await pollExport(`${baseUrl}${fileName}${location.search}`, buildRequestBody(target), showMessage);
      await saveResponse(response, fileName);
      showMessage("");
    } catch (error) {
      showMessage(error instanceof TypeError ? "The server did not answer. Try again." : error.message);
      setTimeout(showMessage, ERROR_DISPLAY_MS, "");
    }
  });
})();
