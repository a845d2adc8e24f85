SwaggerUIBundle({
  url: `${document.documentElement.dataset.root}/openapi.json`,
  dom_id: "#swagger",
  tryItOutEnabled: true,
  validatorUrl: null,
  // Its headings skip a level.
  onComplete: () => setTimeout(() => document.querySelectorAll("h3.opblock-tag, .models h4").forEach((it) => (it.ariaLevel = "2"))),
});

// Swagger UI has a dark theme of its own, which a class turns on.
const page = document.documentElement;
const system = matchMedia("(prefers-color-scheme: dark)");
const followTheme = () => page.classList.toggle("dark-mode", page.dataset.theme ? page.dataset.theme === "dark" : system.matches);
new MutationObserver(followTheme).observe(page, { attributeFilter: ["data-theme"] });
system.addEventListener("change", followTheme);
followTheme();
