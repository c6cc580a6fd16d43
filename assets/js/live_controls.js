// Posts the values of the live controls to the server, and paints the map payload that it returns. At most one
// request is in flight; when it ends, only the latest view is sent.
(() => {
  const REQUEST_TIMEOUT_MS = 30_000;
  const PUBLISH_DELAY_MS = 60;
  const DRAG_PUBLISH_DELAY_MS = 250;
  const HIDDEN_TAB_DELAY_MS = 2000;
  const RESULT_EXPIRED_STATUS = 205;
  const WEEK_SLIDER_ID = { kind: "slider", name: "week" };

  // The displayed fit
  let defaults; // the data of the "defaults" store
  let shapes;
  let isPageOpen = () => false;

  // The controls
  let values; // by control name
  let stops; // the values along each slider, by control name
  let selectedKey;
  let isDragging = false;
  const echoedValues = {}; // the value that each slider last wrote to its input, which is not a user's edit
  const unsyncedNames = new Set(); // inputs whose new value is passed to Dash only after the map is painted

  // The request cycle
  let latestView;
  let sentView;
  let paintedView;
  let isRequestInFlight = false;
  let isTabHidden = false; // as last published
  let publishTimer;
  let hiddenTabTimer;

  const setProps = (id, props) => dash_clientside.set_props(id, props);
  const getInputDomId = (name) => JSON.stringify({ kind: "live", name });
  const getInput = (name) => document.getElementById(getInputDomId(name));
  const isEqualJson = (first, second) => JSON.stringify(first) === JSON.stringify(second);
  const isTabInViewport = () => document.querySelector("#tab")?.getBoundingClientRect().top < innerHeight;

  /**
   * Return whether `defaults` belongs to the displayed fit. A new fit moves the sliders before Dash calls
   * `collectValues`, and that movement must not be handled as a drag.
   */
  function isFitCurrent() {
    return isPageOpen() && dash_component_api.getLayout("defaults").props.data === defaults;
  }

  /** Return the index of the first stop of the slider `name` that is at least `value`, or else of its last stop. */
  function findStopIndex(name, value) {
    const index = stops[name].findIndex((stop) => stop >= value);
    return index === -1 ? stops[name].length - 1 : index;
  }

  /** Rebuild `latestView` from the fit request, the selection and the non-default values, and request its payload. */
  function updateView() {
    const overrides = Object.entries(values).filter(([name, value]) => value !== defaults.values[name]);
    const view = { ...defaults.request, selected: selectedKey, ...Object.fromEntries(overrides) };
    if (!isEqualJson(view, latestView)) latestView = view;
    requestPayload();
  }

  /** Post `view`. Resolve to the `status` and the `payload`, either of which is missing after a failure. */
  async function fetchPayload(view) {
    const options = {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(view),
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    };
    const response = await fetch(defaults.url, options).catch(() => null);
    const payload = await response?.json().catch(() => null);
    return { status: response?.status, payload };
  }

  /** Fetch and paint the payload of `latestView`, unless it was already sent or a request is in flight. */
  async function requestPayload() {
    if (isRequestInFlight || latestView === sentView || !isFitCurrent()) return;
    const requestShapes = shapes;
    const isResponseCurrent = () => requestShapes === shapes && isFitCurrent();
    sentView = latestView;
    isRequestInFlight = true;
    const { status, payload } = await fetchPayload(sentView);
    isRequestInFlight = false;
    requestAnimationFrame(() => setTimeout(syncInputs));
    requestPayload();
    if (status === RESULT_EXPIRED_STATUS && isResponseCurrent()) setProps("retry", { n_clicks: Date.now() });
    if (!payload || !isResponseCurrent()) return;
    const isPainted = await dash_clientside.map.paintLayer(payload.layer, shapes);
    if (!isPainted || !isResponseCurrent()) return;
    epicarta.payloadRenderer.renderPayload(payload);
    paintedView = payload.view;
    scheduleViewState();
  }

  /** Pass to Dash the values that sliders have written to their inputs. */
  function syncInputs() {
    if (isFitCurrent()) {
      for (const name of unsyncedNames) {
        echoedValues[name] = values[name];
        setProps({ kind: "live", name }, { value: values[name] });
      }
    }
    unsyncedNames.clear();
  }

  /** Write `paintedView` to the store that charts and tables depend on, with `isHidden` as the state of the tab. */
  function publishViewState(isHidden) {
    if (!paintedView || !isFitCurrent()) return;
    isTabHidden = isHidden;
    setProps("view-state", { data: { ...paintedView, is_dragging: isDragging, is_tab_hidden: isHidden } });
  }

  /**
   * Publish the view state and the URL, throttled, and during a drag only while the tab is in the viewport. Outside
   * the viewport, an analyst's tab updates after a delay. A viewer's updates when it is scrolled to, to limit load.
   */
  function scheduleViewState() {
    clearTimeout(hiddenTabTimer);
    if (publishTimer || !paintedView || (isDragging && !isTabInViewport())) return;
    const delayMs = isDragging ? DRAG_PUBLISH_DELAY_MS : PUBLISH_DELAY_MS;
    publishTimer = setTimeout(() => {
      publishTimer = null;
      if (!paintedView || !isFitCurrent()) return;
      publishViewState(!isTabInViewport());
      dash_clientside.urlState.setView(paintedView);
      if (isTabHidden && defaults.is_analyst) hiddenTabTimer = setTimeout(publishViewState, HIDDEN_TAB_DELAY_MS, false);
    }, delayMs);
  }

  /** Read the sliders that `mutations` moved. A Dash callback would re-evaluate every component on each step. */
  function handleSliderMutations(mutations) {
    if (!isFitCurrent()) return;
    for (const { target: thumb } of mutations) {
      const name = thumb.closest("[data-slider]")?.dataset.slider;
      const stopIndex = Number(thumb.ariaValueNow);
      if (!stops[name] || stopIndex === findStopIndex(name, values[name])) continue;
      values[name] = stops[name][Math.min(stopIndex, stops[name].length - 1)];
      unsyncedNames.add(name);
      const input = getInput(name);
      if (input.role !== "combobox") input.value = values[name];
      updateView();
    }
  }

  function handlePointerDown({ target }) {
    isDragging = Boolean(target.closest?.(".mantine-Slider-root"));
  }

  function handlePointerEnd() {
    if (!isDragging) return;
    isDragging = false;
    scheduleViewState();
  }

  function handleViewportChange() {
    if (isTabHidden && isTabInViewport()) scheduleViewState();
  }

  /** Discard the state of the previous fit, and adopt `fitDefaults` and `fitShapes`. */
  function resetState(fitDefaults, fitShapes) {
    defaults = fitDefaults;
    shapes = fitShapes;
    isPageOpen = epicarta.dashAdapter.createPageGuard();
    values = {};
    latestView = undefined;
    paintedView = undefined;
    unsyncedNames.clear();
  }

  /** Move the slider `name` to the edited `value`. A blank input shows the default, which then applies. */
  function syncSlider(name, value) {
    if (value === "") getInput(name).placeholder = defaults.values[name];
    else setProps({ kind: "slider", name }, { value: findStopIndex(name, value) });
  }

  new MutationObserver(handleSliderMutations).observe(document, { subtree: true, attributeFilter: ["aria-valuenow"] });
  addEventListener("pointerdown", handlePointerDown, true);
  addEventListener("pointerup", handlePointerEnd, true);
  addEventListener("pointercancel", handlePointerEnd, true);
  addEventListener("scroll", handleViewportChange);
  addEventListener("resize", handleViewportChange);

  window.dash_clientside ??= {};
  dash_clientside.liveControls = {
    /** Read the new and the edited inputs, move their sliders to match, and request the resulting view. */
    collectValues(_inputValues, fitDefaults, stopLists, selection, fitShapes) {
      if (selectedKey !== selection) {
        selectedKey = selection;
        dash_clientside.map.highlightFeature(selection);
      }
      if (!fitDefaults) return;
      const { inputs_list: [inputs], states_list: [stopStores], triggered } = dash_clientside.callback_context;
      if (fitDefaults !== defaults) resetState(fitDefaults, fitShapes);
      stops = Object.fromEntries(stopStores.map(({ id }, index) => [id.name, stopLists[index]]));
      for (const { id: { name }, value } of inputs) {
        const isTrigger = triggered.some(({ prop_id }) => prop_id.includes(getInputDomId(name)));
        const isEdited = isTrigger && value !== echoedValues[name];
        if (name in values && !isEdited) continue;
        if (isEdited && stops[name]) syncSlider(name, value);
        values[name] = value;
        delete echoedValues[name];
        unsyncedNames.delete(name);
      }
      updateView();
      dash_clientside.map.prefetchBaseMap(shapes);
    },

    /** Highlight the feature `key`, and request the view that selects it. */
    selectFeature(key) {
      selectedKey = key;
      dash_clientside.map.highlightFeature(key);
      if (latestView) latestView = { ...latestView, selected: key };
      requestPayload();
    },

    /**
     * Request the view again after a secondary fit, if `update.request` is still the page's `fitRequest`. Dash ignores
     * an unchanged store, so the view gets the key `update.stamp`, whose null value keeps it out of the URL.
     */
    repaintMap(update, fitRequest) {
      if (!update || !latestView || !isEqualJson(update.request, fitRequest)) return;
      shapes = update.shapes ?? shapes;
      latestView = { ...latestView, [update.stamp]: null };
      requestPayload();
    },

    /** Toggle playback on a click, or advance the week slider from `weekIndex` on a tick, up to `lastWeekIndex`. */
    advancePlayback(clickCount, tickCount, isPaused, weekIndex, lastWeekIndex) {
      const isClick = dash_clientside.callback_context.triggered_id === "play";
      const eventCount = isClick ? clickCount : tickCount;
      if (!eventCount) return;
      const isPlaying = isClick ? isPaused : weekIndex + 1 < lastWeekIndex;
      if (!isClick) setProps(WEEK_SLIDER_ID, { value: Math.min(weekIndex + 1, lastWeekIndex) });
      else if (isPlaying && weekIndex >= lastWeekIndex) setProps(WEEK_SLIDER_ID, { value: 0 });
      setProps("play-interval", { disabled: !isPlaying });
      setProps("play", { className: isPlaying ? "play playing" : "play" });
    },
  };
})();
