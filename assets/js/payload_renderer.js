// Writes the headline, figures, histograms, caveats and ranking of a map payload straight to the DOM, bypassing Dash.
(() => {
  /** Return the list item for one `RankingItem`. map.js selects its feature on a click. */
  function buildRankingItem({ feature, name, note, figure, colour, figure_note: figureNote, evidence }) {
    const { createElement } = epicarta.dom;
    const button = createElement("button");
    button.dataset.feature = feature;
    button.style.setProperty("--mark", colour);
    button.append(createElement("span", name), createElement("small", note), createElement("b", figure));
    if (figureNote) button.append(createElement("i", figureNote));
    if (evidence.length) {
      const phrases = createElement("p");
      phrases.append(...evidence.map((phrase) => createElement("em", phrase)));
      button.append(phrases);
    }
    const item = createElement("li");
    item.append(button);
    return item;
  }

  /** Replace the ranked list with `ranking`, keeping the keyboard focus on the same feature. */
  function renderRanking(ranking) {
    const list = document.getElementById("ranking");
    const focusedKey = list.querySelector(":focus")?.dataset.feature;
    list.classList.add("painted");
    list.replaceChildren(...ranking.map(buildRankingItem));
    if (focusedKey) list.querySelector(`[data-feature="${CSS.escape(focusedKey)}"]`)?.focus({ preventScroll: true });
  }

  /** Render every part of a `MapPayload` except its layer. */
  function renderPayload({ text, styles, ranking, ranking_explanation: rankingExplanation, caveats }) {
    for (const [id, content] of Object.entries(text)) document.getElementById(id).textContent = content;
    for (const [id, style] of Object.entries(styles)) {
      for (const [name, value] of Object.entries(style)) document.getElementById(id)?.style.setProperty(name, value);
    }
    const paragraphs = caveats.map((caveat) => epicarta.dom.createElement("p", caveat));
    document.getElementById("live-caveats").replaceChildren(...paragraphs);
    if (rankingExplanation) document.getElementById("ranking").previousElementSibling.textContent = rankingExplanation;
    renderRanking(ranking);
  }

  window.epicarta ??= {};
  epicarta.payloadRenderer = { renderPayload };
})();
