// The only script that uses Dash's private ids, routes and events. Check it when upgrading Dash.
(() => {
  const CALLBACK_ROUTE = "_dash-update-component";
  const PAGE_CONTAINER_ID = "_pages_content";
  const LOCATION_ID = "_pages_location";
  const NAVIGATION_EVENTS = ["popstate", "_dashprivate_pushstate"];
  let closedPageKey; // the key of the page that the user last navigated away from

  /** Return the React key of the rendered page, which is unique to each page load. */
  function getPageKey() {
    return window.dash_component_api?.getLayout(PAGE_CONTAINER_ID)?.props.children?.props.key;
  }

  /** Return a predicate that is true for as long as the current page stays open. */
  function createPageGuard() {
    const pageKey = getPageKey();
    return () => pageKey === getPageKey() && !(pageKey && pageKey === closedPageKey);
  }

  const isCallbackUrl = (url) => String(url).includes(CALLBACK_ROUTE);

  /** Return the output ids of the callback that `fetch(url, options)` requests, or null for any other request. */
  function getCallbackOutput(url, options) {
    return isCallbackUrl(url) ? JSON.parse(options.body).output : null;
  }

  /** Return whether the callback with `output` renders a new page. */
  const isPageOutput = (output) => output.includes(PAGE_CONTAINER_ID);

  // Dash remembers only the query that it last navigated to, and would ignore a return to that query.
  for (const eventType of NAVIGATION_EVENTS) {
    addEventListener(eventType, () => {
      closedPageKey = getPageKey();
      dash_clientside.set_props(LOCATION_ID, { search: location.search });
    });
  }

  window.epicarta ??= {};
  epicarta.dashAdapter = { createPageGuard, getCallbackOutput, isCallbackUrl, isPageOutput };
})();
