// Builds the Leaflet layers of the map: the base map, and the features as areas, ellipses or a network.
(() => {
  const TOOLTIP_OPTIONS = { sticky: true, direction: "top", offset: [0, -8], opacity: 1 };
  const FOCUS_FIT_OPTIONS = { padding: [70, 70], maxZoom: 14, animate: false };

  /** Return a Leaflet polygon of the GeoJSON `geometry`, with `options`. */
  function buildPolygon(geometry, options) {
    return L.GeoJSON.geometryToLayer(geometry, { smoothFactor: 0.6, ...options });
  }

  /** Return the Leaflet layer of the feature `key`, if it has one. */
  function findFeature({ scene }, key) {
    return scene.features[scene.shapes.keys.indexOf(key)];
  }

  /** Return the tooltip of a feature or arc, from its Leaflet options. */
  function buildTooltip({ scene, layer }, { index, title, note }) {
    const { createElement } = epicarta.dom;
    const tooltip = createElement("div");
    tooltip.append(createElement("strong", title ?? scene.shapes.names[index]));
    tooltip.append(createElement("p", note ?? layer.label[index]));
    return tooltip;
  }

  /** Replace `state.scene` with one that shows `baseMap` at the default extent of `shapes`, without features. */
  function createScene(state, baseMap, shapes) {
    const { map } = state;
    state.scene?.rootGroup.remove();
    const buildBackground = (geometries, pane) =>
      geometries.map((geometry) => buildPolygon(geometry, { interactive: false, pane }));
    const hasBackgroundAreas = shapes.ellipses || shapes.has_arcs; // otherwise the areas are the features
    const scene = {
      baseMap,
      land: buildBackground(baseMap.land, "land"),
      outlines: hasBackgroundAreas ? buildBackground(baseMap.outlines.filter(Boolean), "borders") : [],
      rootGroup: undefined,
      featureGroup: L.featureGroup(),
      labelGroup: L.layerGroup(),
      pinGroup: L.layerGroup(),
      selectionGroup: L.layerGroup(),
      shapes: undefined,
      features: undefined, // Leaflet layers in the order of `shapes.keys`, with gaps for features that are not drawn
      networkFrame: null,
      networkFocus: undefined,
      defaultView: null, // the `centre` and `zoom` of the default extent
      hasInitialExtent: false,
      pinSignature: undefined,
    };
    state.scene = scene;
    map.setMaxBounds(null).setMinZoom(0);
    epicarta.mapViewport.setDefaultExtent(state, shapes.bounds ?? baseMap.max_bounds);
    map.setMinZoom(Math.min(map.getBoundsZoom(baseMap.max_bounds, true), map.getZoom()));
    map.setMaxBounds(baseMap.max_bounds);
    const groups = [scene.featureGroup, scene.labelGroup, scene.pinGroup, scene.selectionGroup];
    scene.rootGroup = L.layerGroup([...scene.land, ...scene.outlines, ...groups]).addTo(map);
    scene.featureGroup.bindTooltip((feature) => buildTooltip(state, feature.options), TOOLTIP_OPTIONS);
  }

  function buildEllipses({ keys, ellipses }) {
    return keys.map((key, index) => {
      const [lat, lon, majorKm, minorKm, angle] = ellipses[index];
      const anchor = [lat, lon];
      return new epicarta.leafletAdapter.Ellipse(anchor, { key, index, anchor, majorKm, minorKm, angle });
    });
  }

  /** Return a polygon for each area in `keys`, a circle if it has only a point, or null if it has neither. */
  function buildAreas({ keys }, baseMap) {
    const areaIndices = new Map(baseMap.keys.map((key, index) => [key, index]));
    return keys.map((key, index) => {
      const outline = baseMap.outlines[areaIndices.get(key)];
      const anchor = baseMap.points[areaIndices.get(key)];
      if (outline) return buildPolygon(outline, { key, index, anchor, isPolygon: true });
      return anchor[0] === null ? null : L.circleMarker(anchor, { key, index, anchor, radius: 7 });
    });
  }

  /** Replace the scene's features with those of `shapes`. A network has none until `buildNetwork` runs. */
  function buildFeatures({ scene }, shapes) {
    scene.shapes = shapes;
    if (shapes.has_arcs) scene.features = [];
    else if (shapes.ellipses) scene.features = buildEllipses(shapes);
    else scene.features = buildAreas(shapes, scene.baseMap);
    scene.featureGroup.clearLayers();
    const drawOrder = scene.features.filter(Boolean);
    if (shapes.ellipses) {
      // Large ellipses go underneath, so that small ones can be seen and clicked.
      const computeSize = ({ options }) => options.majorKm * options.minorKm;
      drawOrder.sort((first, second) => computeSize(second) - computeSize(first));
    }
    for (const feature of drawOrder) scene.featureGroup.addLayer(feature);
  }

  /** Return the arcs of `layer`, between the nodes in `scene.features`. A click on an arc selects its target. */
  function buildArcs({ scene, layer }) {
    const { keys, names } = scene.shapes;
    const colours = {};
    return layer.arcs.map(([source, target, weight, bend, token, note]) => {
      colours[token] ??= epicarta.mapStyles.getColour(token);
      const endpoints = [scene.features[source].options.anchor, scene.features[target].options.anchor];
      return new epicarta.leafletAdapter.Arc(endpoints, {
        key: keys[target],
        title: `${names[source]} → ${names[target]}`,
        note,
        weight,
        bend,
        color: colours[token],
        opacity: 0.8,
        noClip: true,
        smoothFactor: 0,
      });
    });
  }

  /** Replace the scene's features with the nodes and arcs of `state.layer`. A `frame` hides the base map. */
  function buildNetwork(state) {
    const { map, scene, layer } = state;
    if (String(layer.frame) !== String(scene.networkFrame)) {
      scene.networkFrame = layer.frame;
      map.getContainer().dataset.layout = layer.frame ? "network" : "map";
      epicarta.mapViewport.setDefaultExtent(state, layer.frame ?? scene.shapes.bounds);
    }
    scene.features = [];
    const nodes = [];
    for (const [index, lat, lon, radius] of layer.nodes) {
      const anchor = [lat, lon];
      const node = L.circleMarker(anchor, { key: scene.shapes.keys[index], index, anchor, radius });
      scene.features[index] = node;
      nodes.push(node);
    }
    const arcs = buildArcs(state);
    const hasNewFocus = layer.focus !== null && layer.focus !== scene.networkFocus;
    if (hasNewFocus && arcs.length) map.fitBounds(arcs.flatMap((arc) => arc.getLatLngs()), FOCUS_FIT_OPTIONS);
    scene.networkFocus = layer.focus;
    scene.featureGroup.closeTooltip();
    scene.featureGroup.clearLayers();
    for (const feature of [...arcs, ...nodes]) scene.featureGroup.addLayer(feature);
  }

  window.epicarta ??= {};
  epicarta.mapScene = { buildFeatures, buildNetwork, buildPolygon, createScene, findFeature };
})();
