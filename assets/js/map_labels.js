// Draws text on the map: numbered pins on the top-ranked features, and the names of areas.
(() => {
  const MAX_AREA_LABEL_COUNT = 45;
  const LABEL_SPACING_PX = 70; // vertical, between two area labels
  const PIN_SPACING_PX = 24; // vertical, between an area label and a pin

  /** Return a non-interactive marker at `latLng` that shows `text` with the CSS class `className`. */
  function buildTextMarker(latLng, text, className, options) {
    const icon = L.divIcon({ html: epicarta.dom.createElement("span", text), className, iconSize: [0, 0] });
    return L.marker(latLng, { icon, keyboard: false, interactive: false, ...options });
  }

  /** Number the features in `state.layer.pins`, unless the pins are already at those positions. */
  function drawPins(state) {
    const { scene, layer } = state;
    const anchors = layer.pins.map((key) => epicarta.mapScene.findFeature(state, key)?.options.anchor);
    const pinSignature = JSON.stringify(anchors);
    if (pinSignature === scene.pinSignature) return;
    scene.pinSignature = pinSignature;
    scene.pinGroup.clearLayers();
    anchors.forEach((anchor, index) => {
      if (anchor) buildTextMarker(anchor, index + 1, "pin", { zIndexOffset: 900 - index * 100 }).addTo(scene.pinGroup);
    });
  }

  /** Return whether `box` overlaps any of `obstacles` horizontally and is within `spacingPx` of it vertically. */
  function hasCollision(box, obstacles, spacingPx) {
    return obstacles.some(
      ({ x, y, halfWidth = 0 }) => Math.abs(x - box.x) < halfWidth + box.halfWidth && Math.abs(y - box.y) < spacingPx,
    );
  }

  /** Name the areas in view greedily, most populous first. Street tiles and network layouts get no labels. */
  function drawAreaLabels({ map, scene, hasStreets }) {
    if (!scene) return;
    scene.labelGroup.clearLayers();
    if (hasStreets || scene.networkFrame) return;
    const viewBounds = map.getBounds();
    const pinPoints = scene.pinGroup.getLayers().map((pin) => map.latLngToContainerPoint(pin.getLatLng()));
    const labelBoxes = [];
    for (const [index, latLng] of scene.baseMap.points.entries()) {
      if (latLng[0] === null || !viewBounds.contains(latLng)) continue;
      const name = scene.baseMap.names[index];
      const box = { ...map.latLngToContainerPoint(latLng), halfWidth: Math.max(3.6 * name.length, 65) };
      if (hasCollision(box, labelBoxes, LABEL_SPACING_PX) || hasCollision(box, pinPoints, PIN_SPACING_PX)) continue;
      buildTextMarker(latLng, name, "area-label").addTo(scene.labelGroup);
      labelBoxes.push(box);
      if (labelBoxes.length === MAX_AREA_LABEL_COUNT) break;
    }
  }

  window.epicarta ??= {};
  epicarta.mapLabels = { drawAreaLabels, drawPins };
})();
