// Suggests mnemonics for the first word of a line. Arrows choose, Tab or Enter takes, Escape closes.

export function completeMnemonics(box, list, targets) {
  let chosen = -1;
  let asking = new AbortController();

  function wordBeforeCaret() {
    const line = box.value.slice(box.value.lastIndexOf("\n", box.selectionStart - 1) + 1, box.selectionStart);
    const word = /^\s*([a-z]\w{1,60})$/i.exec(line)?.[1];
    const isHex = /^[0-9a-f]+$/i.test(word);
    return isHex || /\w/.test(box.value[box.selectionStart] ?? "") ? undefined : word;
  }

  function choose(index) {
    chosen = index;
    for (const [place, option] of [...list.children].entries()) option.ariaSelected = String(place === index);
    if (index < 0) box.removeAttribute("aria-activedescendant");
    else box.setAttribute("aria-activedescendant", list.children[index].id);
  }

  function close() {
    asking.abort();
    list.hidden = true;
    choose(-1);
  }

  function take(option) {
    const word = wordBeforeCaret() ?? "";
    box.setRangeText(`${option.firstChild.textContent} `, box.selectionStart - word.length, box.selectionStart, "end");
    box.dispatchEvent(new Event("input", { bubbles: true }));
  }

  function option({ mnemonic, operands, only }, place) {
    const make = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
    const item = Object.assign(document.createElement("li"), { id: `suggestion-${place}`, role: "option" });
    item.append(make("b", mnemonic), make("span", operands), make("small", only.length ? `only ${only.join(", ")}` : ""));
    return item;
  }

  box.addEventListener("input", async () => {
    const typed = wordBeforeCaret();
    if (!typed) return close();
    asking.abort();
    asking = new AbortController();
    const query = new URLSearchParams([["typed", typed], ...targets().map((target) => ["target", target])]);
    try {
      const response = await fetch(`${document.documentElement.dataset.root}/explorer/mnemonics.json?${query}`, { signal: asking.signal });
      const found = response.ok ? await response.json() : [];
      list.replaceChildren(...found.map(option));
      list.hidden = !found.length;
      choose(-1);
    } catch (error) {
      if (error.name !== "AbortError") close();
    }
  });

  box.addEventListener("keydown", (event) => {
    if (list.hidden) return;
    const count = list.children.length;
    if (event.key === "ArrowDown") choose((chosen + 1) % count);
    else if (event.key === "ArrowUp") choose((Math.max(chosen, 0) + count - 1) % count);
    else if (event.key === "Escape") close();
    else if (event.key === "Tab" && !event.shiftKey) take(list.children[Math.max(chosen, 0)]);
    else if (event.key === "Enter" && chosen >= 0) take(list.children[chosen]);
    else return ["ArrowLeft", "ArrowRight", "Home", "End"].includes(event.key) ? close() : undefined;
    event.preventDefault();
  });

  box.addEventListener("blur", close);
  box.addEventListener("click", close);
  list.addEventListener("mousedown", (event) => {
    event.preventDefault(); // keeps the caret in the box
    const item = event.target.closest("li");
    if (item) take(item);
  });
}
