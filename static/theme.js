// Loaded before the page is drawn, so that a stored theme shows without a flash of the other.
{
  const page = document.documentElement;
  page.classList.add("scripted");

  document.addEventListener("click", (event) => {
    if (event.target.id !== "theme") return;
    const dark = page.dataset.theme ? page.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    page.dataset.theme = dark ? "light" : "dark";
    localStorage.setItem("gfxlens-theme", page.dataset.theme);
  });

  // Last, because it throws where storage is blocked.
  const stored = localStorage.getItem("gfxlens-theme");
  if (stored) page.dataset.theme = stored;
}
