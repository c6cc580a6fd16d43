// Sets the map's extent, and reports it to the URL and the server.
(() => {
  // The padding keeps the features clear of the map tools and the legend.
  const DEFAULT_FIT_OPTIONS = { paddingTopLeft: [8, 24], paddingBottomRight: [8, 64], maxZoom: 14, animate: false };
  const CENTRE_TOLERANCE_PX = 3;

  /** Fit the map to `bounds`, and record the result as the default extent, which the URL omits. */
  function setDefaultExtent(state, bounds) {
    const { map, scene } = state;
    scene.defaultView = null; // suppresses publishExtent during the move
    map.invalidateSize().fitBounds(bounds, DEFAULT_FIT_OPTIONS);
    scene.defaultView = { centre: map.getCenter(), zoom: map.getZoom() };
    publishExtent(state);
  }

  /** Fit the map to the URL's `bounds`, if any. Report them as ignored if they lie outside the base map. */
  function applyInitialBounds(state, bounds) {
    const { map, scene } = state;
    if (bounds && L.latLngBounds(scene.baseMap.max_bounds).intersects(bounds)) {
      map.fitBounds(bounds, { padding: [-2, -2], animate: false });
    } else if (bounds) {
      dash_clientside.set_props("ignored-query", { data: [`extent=${bounds.flat().join("_")}`] });
    }
    scene.hasInitialExtent = true;
    publishExtent(state);
  }

  function isAtDefaultExtent({ map, scene }) {
    const zoom = map.getZoom();
    if (zoom !== scene.defaultView.zoom) return false;
    const defaultCentre = epicarta.leafletAdapter.clampCentre(map, scene.defaultView.centre, zoom);
    return map.project(defaultCentre).distanceTo(map.project(map.getCenter())) < CENTRE_TOLERANCE_PX;
  }

  /** Return the extent of `map` as "south_west_north_east", with sub-pixel precision. */
  function formatExtent(map) {
    const bounds = map.getBounds();
    const decimals = Math.ceil(map.getZoom() * 0.3) + 1;
    const edges = [bounds.getSouth(), bounds.getWest(), bounds.getNorth(), bounds.getEast()];
    return edges.map((edge) => edge.toFixed(decimals)).join("_");
  }

  /** Write the extent to the URL. For a network, send it to the server too, which selects the arcs in view. */
  function publishExtent(state) {
    const { map, scene } = state;
    if (!scene?.hasInitialExtent || !scene.defaultView) return;
    const extent = isAtDefaultExtent(state) ? "" : formatExtent(map);
    dash_clientside.urlState.setExtent(extent);
    if (scene.shapes.has_arcs) dash_clientside.set_props({ kind: "live", name: "extent" }, { value: extent });
  }

  window.epicarta ??= {};
  epicarta.mapViewport = { applyInitialBounds, publishExtent, setDefaultExtent };
})();
