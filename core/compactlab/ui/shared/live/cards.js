// Keeps each card whose HTML is unchanged, so the scroll position and unfolded texts survive a rerun.
const sources = new WeakMap(), shown = new WeakMap();

function card(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  sources.set(template.content.firstElementChild, html);
  return template.content.firstElementChild;
}

/** Whether no card could be kept. */
function patch(box, parts) {
  const wanted = new Set(parts);
  for (const element of [...box.children]) if (!wanted.has(sources.get(element))) element.remove();
  const anew = !box.firstChild;
  let next = box.firstElementChild;
  for (const html of parts) {
    if (next && sources.get(next) === html) next = next.nextElementSibling;
    else box.insertBefore(card(html), next);
  }
  while (box.children.length > parts.length) box.lastElementChild.remove();
  return anew;
}

function reveal(box, target) {
  // A card out of view has only an estimated height, and those just above the target decide where it stands.
  for (let above = target, count = 0; above && count < 6; above = above.previousElementSibling, count++) {
    above.style.contentVisibility = "visible";
  }
  const top = element => element.getBoundingClientRect().top, highest = top(target) - box.clientHeight / 3.5;
  box.scrollTop += top([...box.children].find(element => top(element) >= highest)) - top(box) - 1;
}

function page(pager, { first, last, length }, go) {
  const { number, ...buttons } = Object.fromEntries([...pager.elements].map(control => [control.name, control]));
  const places = { first: 1, earlier: first - 1, later: last + 1, last: length }, text = n => n.toLocaleString("en");
  pager.hidden = first <= 1 && last >= length;
  for (const [name, button] of Object.entries(buttons)) {
    button.disabled = name === "first" || name === "earlier" ? first <= 1 : last >= length;
    button.onclick = () => go(places[name]);
  }
  Object.assign(number, { max: length, placeholder: `${text(first)}–${text(last)}` });
  number.style.width = `${number.placeholder.length}ch`;
  pager.onsubmit = event => {
    event.preventDefault();
    go(number.valueAsNumber);
    pager.reset();
  };
}

export default function ({ data, parentElement, setTriggerValue }) {
  const { parts, heading, height, show, ...numbers } = JSON.parse(new TextDecoder().decode(data));
  const box = parentElement.querySelector(".cl-transcript");
  parentElement.querySelector(".cl-cards-heading").innerHTML = heading;
  page(parentElement.querySelector(".cl-pager"), numbers, number => setTriggerValue("go", number));
  box.style.maxHeight = height;
  if (patch(box, parts) || shown.get(box) !== show) {
    const target = [...box.children].find(element => element.id === show);
    if (target) requestAnimationFrame(() => reveal(box, target));
  }
  shown.set(box, show);
}
