import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { rules: { "eqeqeq": "error", "no-var": "error", "prefer-const": "error" } },
  { files: ["tests/viewer/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  {
    files: ["src/render/html/viewer/*.js"],
    languageOptions: { sourceType: "script", globals: globals.browser },
    rules: {
      // A label must never be parsed as markup or as code.
      "no-eval": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML", "write"].map((property) => ({ property })),
      ],
    },
  },
];
