SwaggerUIBundle({
  url: `${document.documentElement.dataset.root}/openapi.json`,
  dom_id: "#swagger",
  tryItOutEnabled: true,
  validatorUrl: null,
});
