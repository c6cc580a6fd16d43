// Discards stale callback responses. Pages share component ids, so Dash would apply one page's response to the next
// page. For a response that a newer request has superseded, Dash drops the outputs but still applies `set_props`.
(() => {
  const JOB_OUTCOME_OUTPUT = /outcome\.data/; // valid on any page, since an outcome identifies its attempt
  const nativeFetch = window.fetch;
  const latestGuards = {}; // by output; the page guard of the latest request, whose identity marks that request

  window.fetch = async (url, options) => {
    const { createPageGuard, getCallbackOutput, isPageOutput } = epicarta.dashAdapter;
    const output = getCallbackOutput(url, options);
    if (!output || isPageOutput(output) || JOB_OUTCOME_OUTPUT.test(output)) return nativeFetch(url, options);
    const isPageOpen = createPageGuard();
    latestGuards[output] = isPageOpen;
    const response = await nativeFetch(url, options);
    await response.clone().blob(); // an unread body would keep its connection open
    const isCurrent = isPageOpen() && latestGuards[output] === isPageOpen;
    return isCurrent ? response : new Response(null, { status: 204 });
  };
})();
