// What was typed in a search form before the scripts arrived is searched for now.
for (const form of document.querySelectorAll("form.search[hx-get]")) {
  const box = form.querySelector("[type=search]");
  if (box.value === box.defaultValue) continue;
  window.htmx?.process(form); // htmx has loaded, but may not have begun to listen
  box.dispatchEvent(new Event("input", { bubbles: true }));
}
