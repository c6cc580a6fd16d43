// Writes the displayed view state to the URL. All changes from one user gesture form one history entry.
(() => {
  const GESTURE_TIMEOUT_MS = 1000; // key and wheel events on one element are one gesture, until a pause this long
  let view;
  let tab;
  let extent;
  let isNewGesture = false; // whether the next write pushes a history entry
  let previousEvent;
  let isPageOpen = () => false; // guards the page that `view` belongs to

  /** Write `view`, `tab` and `extent` to the query string, omitting empty values. */
  function writeUrl() {
    if (!isPageOpen()) return;
    const selected = dash_clientside.map.hasFeature(view.selected) ? view.selected : null; // may be from an older fit
    const parameters = Object.entries({ ...view, analysis: null, selected, tab, extent });
    const search = `?${new URLSearchParams(parameters.filter(([, value]) => value != null && String(value)))}`;
    if (search === location.search) return;
    if (isNewGesture) history.pushState(history.state, "", search);
    else history.replaceState(history.state, "", search);
    isNewGesture = false;
  }

  /** Set `isNewGesture` unless the event continues the gesture of `previousEvent`. */
  function trackGesture({ type, target, timeStamp, key }) {
    const isDiscrete = type === "pointerdown" || key === "Enter" || key === "Escape";
    if (isDiscrete || target !== previousEvent?.target || timeStamp - previousEvent.timeStamp > GESTURE_TIMEOUT_MS) {
      isNewGesture = true;
    }
    previousEvent = type === "pointerdown" ? null : { target, timeStamp };
  }

  for (const eventType of ["pointerdown", "keydown", "input", "wheel"]) {
    addEventListener(eventType, trackGesture, { capture: true, passive: true });
  }

  window.dash_clientside ??= {};
  dash_clientside.urlState = {
    /** Write `paintedView` to the URL. A page's first view replaces the history entry that opened the page. */
    setView(paintedView) {
      isNewGesture &&= isPageOpen();
      view = paintedView;
      isPageOpen = epicarta.dashAdapter.createPageGuard();
      writeUrl();
    },

    /** Write `activeTab` to the URL, unless it is `defaultTab`. */
    setTab(activeTab, _defaults, defaultTab) {
      tab = activeTab === defaultTab ? null : activeTab;
      writeUrl();
    },

    /** Write `mapExtent` to the URL. It is "south_west_north_east", or empty for the default extent. */
    setExtent(mapExtent) {
      extent = mapExtent;
      writeUrl();
    },

    /** Return the clicked playlist button and the query string. Ignore Dash's calls for newly rendered buttons. */
    readPlaylistClick() {
      const { triggered, triggered_id: button } = dash_clientside.callback_context;
      if (!triggered[0]?.value) return dash_clientside.no_update;
      return { button, search: location.search, timestamp: Date.now() };
    },

    /** Return `listItems` followed by a Code component for each of the ignored query `parameters`. */
    appendIgnored(parameters, listItems) {
      const buildCode = (children) => ({ namespace: "dash_html_components", type: "Code", props: { children } });
      return [...(listItems ?? []), ...parameters.map(buildCode)];
    },
  };
})();
