// Keyboard focus and scrolling behaviour that the browser does not provide.
(() => {
  const MIN_SPACE_BELOW_TAB_PX = 200;
  let returnFocusTarget; // the last focused element outside a panel

  const isKeyboardClick = (event) => !event.detail; // `detail` is the number of mouse clicks

  function dismissBanner({ target }) {
    if (target.closest(".banner .close")) target.closest(".banner").hidden = true;
  }

  /** Scroll a clicked tab's content into view, since the tab bar is often at the bottom of the window. */
  function scrollTabIntoView(event) {
    const tab = event.target.closest(".tabs [role=tab]");
    if (!tab || isKeyboardClick(event)) return;
    const spaceBelowPx = innerHeight - tab.getBoundingClientRect().bottom;
    if (spaceBelowPx < MIN_SPACE_BELOW_TAB_PX) tab.closest(".tabs").scrollIntoView({ block: "nearest" });
  }

  /** Focus the target of a skip link without changing the URL, which would reload the page. */
  function followSkipLink(event) {
    const link = event.target.closest(".skip");
    if (!link) return;
    event.preventDefault();
    document.querySelector(link.hash).focus();
  }

  function restoreFocusOnClose(event) {
    if (isKeyboardClick(event) && event.target.matches(".panel .close")) returnFocusTarget?.focus();
  }

  for (const listener of [dismissBanner, scrollTabIntoView, followSkipLink, restoreFocusOnClose]) {
    document.addEventListener("click", listener);
  }
  document.addEventListener("focusin", ({ target }) => {
    if (!target.closest(".panel")) returnFocusTarget = target;
  });
  document.addEventListener("keydown", ({ key, target }) => {
    if (key === "Enter" && target.matches(".ag-cell")) target.click();
    if (key === "Escape" && target.closest(".panel")) returnFocusTarget?.focus();
  });
})();
