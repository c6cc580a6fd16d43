// The only script that uses Leaflet's private members. Check it when upgrading dash-leaflet.
(() => {
  const KM_PER_DEGREE = 111.195;
  const ARC_SEGMENT_COUNT = 16;
  const ARROWHEAD_POINT_INDEX = 10;
  const ARROWHEAD_VERTICES = [[1.2, 0], [-0.8, 0.9], [-0.4, 0], [-0.8, -0.9]]; // along and across the arc

  /**
   * A canvas ellipse with the options `majorKm`, `minorKm`, `angle` and `isFaint`. A polygon would not do: Leaflet
   * rounds its vertices to whole pixels, which distorts small ellipses.
   */
  const Ellipse = L.CircleMarker.extend({
    _project() {
      const { lat, lng } = this._latlng;
      const zoom = this._map.getZoom();
      const centre = this._map.project([lat, lng], zoom);
      const tenMetresNorth = this._map.project([lat + 0.01 / KM_PER_DEGREE, lng], zoom);
      const pixelsPerKm = centre.distanceTo(tenMetresNorth) * 100;
      this._baseRadiusPx = Math.min(this._map.getSize().x / 400 + 1, 4);
      this._axesPx = [this.options.majorKm * pixelsPerKm, this.options.minorKm * pixelsPerKm];
      this._radius = Math.max(this._axesPx[0], 2 * this._baseRadiusPx);
      L.CircleMarker.prototype._project.call(this);
    },

    _updatePath() {
      if (!this._renderer._drawing || this._empty()) return;
      const context = this._renderer._ctx;
      const [major, minor] = this._computeDisplayAxes();
      context.beginPath();
      context.ellipse(this._point.x, this._point.y, major, minor, -this.options.angle, 0, 2 * Math.PI);
      // A large ellipse has a low case density, so it is drawn more transparent than a small one.
      const opacityFactor = Math.max(Math.min(90 / (major * minor), 1) ** 0.6, 0.4);
      const options = Object.create(this.options);
      options.fillOpacity = this.options.fillOpacity * opacityFactor;
      this._renderer._fillStroke(context, { options });
    },

    /** Return the semi-axes in pixels. The densest clusters are the smallest, so there is a minimum size. */
    _computeDisplayAxes() {
      const [major, minor] = this._axesPx;
      const minRadius = this._baseRadiusPx * (this.options.isFaint ? 0.7 : 1.6);
      const magnification = Math.max(minRadius / Math.sqrt(major * minor), 1);
      return [Math.min(major * magnification, this._radius), Math.max(minor * magnification, 2)];
    },

    _containsPoint(point) {
      const { x, y } = point.subtract(this._point);
      const cos = Math.cos(this.options.angle);
      const sin = Math.sin(this.options.angle);
      const [major, minor] = this._computeDisplayAxes();
      return Math.hypot((x * cos - y * sin) / (major + 2), (x * sin + y * cos) / (minor + 2)) <= 1;
    },
  });

  /** A canvas arrow that curves to the right by the option `bend`, so that opposite arcs do not overlap. */
  const Arc = L.Polyline.extend({
    _project() {
      const [start, end] = this._latlngs.map((latLng) => this._map.project(latLng).subtract(this._map.getPixelOrigin()));
      const chord = end.subtract(start);
      const normal = L.point(-chord.y, chord.x).multiplyBy(2 * this.options.bend);
      const points = Array.from({ length: ARC_SEGMENT_COUNT + 1 }, (_, index) => {
        const fraction = index / ARC_SEGMENT_COUNT;
        return start.add(chord.multiplyBy(fraction)).add(normal.multiplyBy(fraction * (1 - fraction)));
      });
      this._rings = [points];
      this._rawPxBounds = L.bounds(points).pad(0.1);
      this._updateBounds();
    },

    _updatePath() {
      L.Polyline.prototype._updatePath.call(this);
      const [previousPoint, headPoint] = this._rings[0].slice(ARROWHEAD_POINT_INDEX - 1);
      const segmentLength = headPoint.distanceTo(previousPoint);
      if (!this._renderer._drawing || segmentLength < 1) return;
      const headSize = Math.min(2.6 + this.options.weight * 0.9, 2.5 * segmentLength);
      const { x, y } = headPoint.subtract(previousPoint).multiplyBy(headSize / segmentLength);
      const context = this._renderer._ctx;
      context.beginPath();
      for (const [along, across] of ARROWHEAD_VERTICES) {
        context.lineTo(headPoint.x + along * x - across * y, headPoint.y + along * y + across * x);
      }
      context.fillStyle = this.options.color;
      context.fill();
    },
  });

  /** Assign `style` and the array `dashPattern` to `feature` without the redraw that `setStyle` would schedule. */
  function assignStyle(feature, style, dashPattern) {
    Object.assign(feature.options, style);
    feature.options._dashArray = dashPattern;
  }

  /**
   * Redraw the bounding box of each of `features` synchronously, or the whole canvas if `isFullRedraw`. `setStyle`
   * would redraw one rectangle around all of them, which during a drag is nearly the whole map.
   */
  function redrawFeatures(features, isFullRedraw) {
    const renderer = features[0]?._renderer;
    if (!renderer) return;
    L.Util.cancelAnimFrame(renderer._redrawRequest);
    if (isFullRedraw) {
      renderer._redrawBounds = null;
      renderer._redraw();
      return;
    }
    for (const feature of features) {
      renderer._redrawBounds = null;
      renderer._extendRedrawBounds(feature);
      if (renderer._redrawBounds) renderer._redraw();
    }
  }

  /** Return the point nearest to `centre` that the maximum bounds of `map` allow as its centre at `zoom`. */
  function clampCentre(map, centre, zoom) {
    return map._limitCenter(centre, zoom, map.options.maxBounds);
  }

  /** Stop Leaflet from completing a zoom animation on `map`, which is being removed. */
  function cancelZoomAnimation(map) {
    map._animatingZoom = false;
  }

  window.epicarta ??= {};
  epicarta.leafletAdapter = { Arc, Ellipse, assignStyle, cancelZoomAnimation, clampCentre, redrawFeatures };
})();
