SwaggerUIBundle({
  url: `${document.documentElement.dataset.root}/openapi.json`,
  dom_id: "#swagger",
  tryItOutEnabled: true,
  validatorUrl: null,
});

// Swagger UI has a dark theme of its own, which a class turns on.
const page = document.documentElement;
const system = matchMedia("(prefers-color-scheme: dark)");
const followTheme = () => page.classList.toggle("dark-mode", page.dataset.theme ? page.dataset.theme === "dark" : system.matches);
new MutationObserver(followTheme).observe(page, { attributeFilter: ["data-theme"] });
system.addEventListener("change", followTheme);
followTheme();
