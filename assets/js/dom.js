// Creation of DOM elements. Content is always set as text, so that names from a dataset cannot inject markup.
window.epicarta ??= {};
epicarta.dom = {
  /** Return a new `tagName` element that contains `text`. */
  createElement(tagName, text = "") {
    const element = document.createElement(tagName);
    element.textContent = text;
    return element;
  },
};
