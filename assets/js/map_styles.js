// Applies the theme's colours and the layer's emphases to the map. components/maps/static_canvas.py mirrors it.
(() => {
  // As in components/maps/layers.py
  const Emphasis = { HIDDEN: 0, FAINT: 1, PLAIN: 2, RINGED: 3, DASHED: 4, TRANSLUCENT: 5 };
  const FILL_OPACITIES = { [Emphasis.FAINT]: 0.25, [Emphasis.TRANSLUCENT]: 0.55 };
  const DEFAULT_FILL_OPACITY = 0.92;
  const MAX_PARTIAL_REDRAW_COUNT = 250; // with more changed features, one full redraw is faster
  const DENSE_FEATURE_COUNT = 1000; // beyond this, polygons get thinner rings and no borders

  const hasRing = (emphasis) => emphasis === Emphasis.RINGED || emphasis === Emphasis.DASHED;

  /** Return the CSS colour of `token` in the active theme. */
  function getColour(token) {
    return getComputedStyle(document.documentElement).getPropertyValue(`--${token}`);
  }

  /** Colour the land and the background areas. They are not filled over street tiles. */
  function styleBaseMap({ scene, hasStreets }) {
    const baseStyle = { color: getColour("border"), fillOpacity: hasStreets ? 0 : 1 };
    const landStyle = { ...baseStyle, weight: 0.7, fillColor: getColour("land") };
    const areaStyle = { ...baseStyle, weight: 0.8, fillColor: getColour("region") };
    for (const polygon of scene.land) polygon.setStyle(landStyle);
    for (const polygon of scene.outlines) polygon.setStyle(areaStyle);
  }

  /** Return the Leaflet path options of `feature` for `emphasis` and `fillColor`. `theme` applies to all features. */
  function buildFeatureStyle(feature, emphasis, fillColor, theme) {
    const { isPolygon } = feature.options;
    const isVisible = emphasis > Emphasis.HIDDEN;
    const isFaint = emphasis === Emphasis.FAINT;
    const style = {
      fill: isVisible,
      stroke: isVisible,
      interactive: isVisible,
      fillColor,
      fillOpacity: (FILL_OPACITIES[emphasis] ?? DEFAULT_FILL_OPACITY) * theme.opacity,
      color: isPolygon || isFaint ? theme.borderColour : theme.markerColour,
      weight: 0.7,
      isFaint,
    };
    if (hasRing(emphasis)) {
      style.color = theme.ringColour;
      style.weight = isPolygon && theme.featureCount < DENSE_FEATURE_COUNT ? 2.2 : 1.6;
    } else if (isPolygon && theme.featureCount > DENSE_FEATURE_COUNT) {
      style.stroke = false;
    }
    return style;
  }

  /** Restyle and redraw the features whose appearance in `layer` has changed. Return the number of visible ones. */
  function styleFeatures({ scene, layer, hasStreets }) {
    const { assignStyle, redrawFeatures } = epicarta.leafletAdapter;
    const colours = Object.fromEntries([...new Set(layer.colour)].map((token) => [token, getColour(token)]));
    const theme = {
      ringColour: getColour("text"),
      markerColour: getColour("muted"),
      borderColour: getColour("border"),
      opacity: hasStreets ? 0.75 : 1,
      featureCount: scene.features.length,
    };
    const changedFeatures = [];
    let visibleCount = 0;
    scene.features.forEach((feature, index) => {
      if (!feature) return;
      const emphasis = layer.emphasis[index];
      const colour = colours[layer.colour[index]];
      if (emphasis > Emphasis.HIDDEN) visibleCount += 1;
      const styleSignature = `${emphasis} ${colour} ${theme.ringColour} ${theme.opacity}`;
      if (styleSignature === feature.styleSignature) return;
      feature.styleSignature = styleSignature;
      changedFeatures.push(feature);
      // Adjacent polygons would otherwise cover the outer half of the ring.
      if (hasRing(emphasis) && feature.options.isPolygon) feature.bringToFront();
      const dashPattern = emphasis === Emphasis.DASHED ? [4, 3] : [];
      assignStyle(feature, buildFeatureStyle(feature, emphasis, colour, theme), dashPattern);
    });
    const isFullRedraw =
      Boolean(layer.arcs) ||
      changedFeatures.length > MAX_PARTIAL_REDRAW_COUNT ||
      changedFeatures.length === scene.featureGroup.getLayers().length;
    redrawFeatures(changedFeatures, isFullRedraw);
    return visibleCount;
  }

  /** Replace the selection outline with that of `feature`, or remove it if `feature` is missing or hidden. */
  function drawSelection({ scene }, feature) {
    scene.selectionGroup.clearLayers();
    if (!feature?.options.interactive) return;
    const style = {
      ...feature.options,
      pane: "selection",
      interactive: false,
      fill: false,
      stroke: true,
      color: getColour("accent"),
      weight: 3.5,
      opacity: 1,
    };
    const coordinates = feature.getLatLngs?.() ?? feature.getLatLng();
    new feature.constructor(coordinates, style).addTo(scene.selectionGroup);
  }

  window.epicarta ??= {};
  epicarta.mapStyles = { drawSelection, getColour, styleBaseMap, styleFeatures };
})();
