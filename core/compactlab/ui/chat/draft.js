// Streamlit sends the text of a chat input only when it is submitted, so the tab itself has to remember a draft.
const KEY = "compactlab-chat-draft", EVENTS = ["input", "keydown", "click"];

function restore(box) {
  const draft = sessionStorage.getItem(KEY);
  if (!draft || box.value) return;
  // React notices a new value only if it is set through the prototype and followed by an event.
  Object.getOwnPropertyDescriptor(HTMLTextAreaElement.prototype, "value").set.call(box, draft);
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

export default function ({ data }) {
  const { selector } = JSON.parse(new TextDecoder().decode(data));
  let box;
  const find = () => {
    const found = document.querySelector(selector);
    if (found && found !== box) restore((box = found));
  };
  // After the event, by when a message that was sent has left the box.
  const save = () => setTimeout(() => box && sessionStorage.setItem(KEY, box.value));
  const watcher = new MutationObserver(find);
  watcher.observe(document.body, { childList: true, subtree: true });
  for (const name of EVENTS) document.addEventListener(name, save, true);
  find();
  return () => {
    watcher.disconnect();
    for (const name of EVENTS) document.removeEventListener(name, save, true);
  };
}
