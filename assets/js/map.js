// The Leaflet map's state, life cycle and public functions. Python decides what is drawn, and in which colour.
// map_scene.js builds the features, map_styles.js colours them, map_labels.js adds labels and pins, and
// map_viewport.js tracks the extent. Their functions take `state` as the first argument.
(() => {
  const AREA_PREFIX = "area:"; // marks the key of an area that is selected on a map of clusters
  const state = {
    map: undefined, // the Leaflet map of the open page
    scene: undefined, // the Leaflet layers of one base map; see createScene in map_scene.js
    layer: undefined, // the last painted result of `serialize_layer`
    selectedKey: undefined,
    hasStreets: false,
  };
  let baseMapRequest; // the `url` and `promise` of the last base map

  const setSelection = (key) => dash_clientside.set_props("selection", { data: key || null });
  const isPainted = () => Boolean(state.scene?.features && state.layer);
  /** Return the key of the feature that is now at the location that `key` selected in another fit, or else `key`. */
  const resolveAlias = (key) => state.layer.aliases?.[key] ?? key;

  /** Reset the state for the newly created Leaflet `map`, and add its panes and listeners. */
  function initializeMap(map) {
    state.map = map;
    state.scene = undefined;
    state.layer = undefined;
    state.hasStreets = false;
    map.createPane("land").style.zIndex = 150;
    map.createPane("borders").style.zIndex = 250;
    map.createPane("selection").style.cssText = "z-index: 450; pointer-events: none";
    map.on("moveend", () => epicarta.mapLabels.drawAreaLabels(state));
    map.on("moveend", () => epicarta.mapViewport.publishExtent(state));
    map.attributionControl?.setPrefix(false);
    const container = map.getContainer();
    container.role = "region";
    container.ariaLabel = "Map. The arrow keys move it, and plus and minus zoom.";
    const resizeObserver = new ResizeObserver(() => map.invalidateSize());
    resizeObserver.observe(container);
    map.on("unload", () => {
      resizeObserver.disconnect();
      epicarta.leafletAdapter.cancelZoomAnimation(map);
    });
  }

  /** Resolve to the base map at `url`, or to null on failure. The last successful request is cached. */
  function fetchBaseMap(url) {
    if (baseMapRequest?.url !== url) {
      const promise = fetch(url).then((response) => response.json()).catch(() => {
        baseMapRequest = null;
        return null;
      });
      baseMapRequest = { url, promise };
    }
    return baseMapRequest.promise;
  }

  /** Build the features of `shapes`, and a new scene if its base map is new. Do nothing if the page has changed. */
  async function loadShapes(shapes) {
    const requestingMap = state.map;
    const baseMap = await fetchBaseMap(shapes.base_url);
    if (!baseMap || requestingMap !== state.map || state.scene?.shapes === shapes) return;
    if (state.scene?.baseMap !== baseMap) {
      epicarta.mapScene.createScene(state, baseMap, shapes);
      state.scene.featureGroup.on("click", (event) => setSelection(event.layer.options.key));
      epicarta.mapStyles.styleBaseMap(state);
    }
    epicarta.mapScene.buildFeatures(state, shapes);
  }

  /** Draw the pins, and outline the selected area or feature. */
  function drawOverlays() {
    const { baseMap } = state.scene;
    epicarta.mapLabels.drawPins(state);
    const areaIndex = baseMap.keys.findIndex((key) => AREA_PREFIX + key === state.selectedKey);
    const areaOutline = baseMap.outlines[areaIndex];
    const { buildPolygon, findFeature } = epicarta.mapScene;
    const featureKey = resolveAlias(state.selectedKey);
    const feature = areaOutline ? buildPolygon(areaOutline, { interactive: true }) : findFeature(state, featureKey);
    epicarta.mapStyles.drawSelection(state, feature);
  }

  /** Draw `state.layer`, and write the number of visible features to the container's `data-features`. */
  function drawLayer() {
    if (state.layer.arcs) epicarta.mapScene.buildNetwork(state);
    const visibleCount = epicarta.mapStyles.styleFeatures(state);
    drawOverlays();
    state.map.getContainer().dataset.features = visibleCount;
  }

  /** Draw everything again, after a change of theme or of the street tiles. */
  function redrawMap() {
    if (!isPainted()) return;
    epicarta.mapStyles.styleBaseMap(state);
    drawLayer();
    epicarta.mapLabels.drawAreaLabels(state);
  }

  /** Paint `layer` on `shapes`. Resolve to false if they do not match, or if `shapes` could not be loaded. */
  async function paintLayer(layer, shapes) {
    if (layer.colour.length !== shapes?.keys.length) return false;
    const hasNewShapes = state.scene?.shapes !== shapes;
    if (hasNewShapes) await loadShapes(shapes);
    if (state.scene?.shapes !== shapes) return false;
    state.layer = layer;
    drawLayer();
    // The URL's extent is applied last, since drawing the first layer may move the map too.
    if (!state.scene.hasInitialExtent) epicarta.mapViewport.applyInitialBounds(state, shapes.initial_bounds);
    if (hasNewShapes) epicarta.mapLabels.drawAreaLabels(state);
    return true;
  }

  L.Map.addInitHook(function () {
    initializeMap(this);
  });
  new MutationObserver(redrawMap).observe(document.documentElement, { attributeFilter: ["data-mantine-color-scheme"] });
  document.addEventListener("keydown", ({ key }) => {
    if (key === "Escape" && state.selectedKey) setSelection(null);
  });
  document.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-feature]");
    if (button) setSelection(button.dataset.feature);
  });

  window.dash_clientside ??= {};
  dash_clientside.map = {
    paintLayer,

    /** Start loading the base map of `shapes`, in parallel with the first payload. */
    prefetchBaseMap(shapes) {
      fetchBaseMap(shapes.base_url);
    },

    /** Paint `layer` on `shapes` for the data page's preview. */
    async showPreview({ layer, shapes }) {
      state.map.invalidateSize(); // the container was hidden while there was no preview
      await paintLayer(layer, shapes);
    },

    /** Outline the feature `key`, and pan it into view. */
    highlightFeature(key) {
      state.selectedKey = key;
      if (!isPainted()) return;
      drawOverlays();
      const anchor = epicarta.mapScene.findFeature(state, key)?.options.anchor;
      if (anchor) state.map.panInside(anchor, { padding: [60, 60] });
    },

    /** Return whether `key` identifies a feature of the map, a location on it or an area of its base map. */
    hasFeature(key) {
      const { scene } = state;
      if (!key || !scene) return false;
      if (Object.hasOwn(state.layer?.aliases ?? {}, key)) return true;
      return scene.shapes?.keys.includes(key) || scene.baseMap.keys.includes(key.replace(AREA_PREFIX, ""));
    },

    /** Zoom to the area `key` and select it. For an empty or unknown `key`, return to the default extent. */
    findArea(key) {
      const { map, scene } = state;
      if (!scene) return;
      if (scene.networkFrame) {
        setSelection(key);
        return;
      }
      const areaIndex = scene.baseMap.keys.indexOf(key);
      if (areaIndex === -1) {
        if (scene.shapes.bounds) epicarta.mapViewport.setDefaultExtent(state, scene.shapes.bounds);
        return;
      }
      const outline = scene.baseMap.outlines[areaIndex];
      const paddingRatio = scene.shapes.ellipses ? 0.2 : 2;
      if (outline) map.fitBounds(epicarta.mapScene.buildPolygon(outline).getBounds().pad(paddingRatio));
      else map.setView(scene.baseMap.points[areaIndex], Math.max(map.getZoom(), 10));
      setSelection(scene.shapes.ellipses ? AREA_PREFIX + key : key);
    },

    /** Make the base map transparent if `hasStreets`, so that the street tiles show through. */
    toggleStreets(hasStreets) {
      state.hasStreets = hasStreets;
      redrawMap();
    },
  };
})();
