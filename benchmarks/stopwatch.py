"""Times a step in the browser, from the key press or click to the frame after the last change on the page."""

# A step may span several reruns and a change of page, so the whole document is watched until it has been still a while.
TIME_A_STEP = """(ready) => { window.timed = new Promise(resolve => {
  let pressed, painted, unpainted = 0;
  for (const type of ["keydown", "mousedown"]) addEventListener(type, event => { pressed ??= event.timeStamp }, true);
  const watcher = new MutationObserver(() => {
    unpainted++;
    requestAnimationFrame(() => setTimeout(() => { painted = performance.now(); unpainted-- }));
  });
  const changes = {childList: true, characterData: true, subtree: true, attributeFilter: ["data-test-script-state"]};
  watcher.observe(document.body, changes);
  const timer = setInterval(() => {
    const idle = document.querySelector('[data-test-script-state="notRunning"]');
    if (!idle || unpainted || !(painted > pressed) || performance.now() - painted < 400) return;
    if (ready && !document.querySelector(ready)) return;
    clearInterval(timer); watcher.disconnect(); resolve((painted - pressed) / 1000);
  }, 50);
  setTimeout(resolve, 120000, NaN);
}) }"""
