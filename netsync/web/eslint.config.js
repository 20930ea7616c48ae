import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/types/", "**/dist/"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-var": "error",
      "prefer-const": ["error", { destructuring: "all" }],
      "max-lines": ["error", 400],
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property, message: "Text from the network must stay text." })),
      ],
    },
  },
  // The client runs in both, so it may use only what both have.
  { files: ["**/client/*.js"], languageOptions: { globals: globals["shared-node-browser"] } },
  { files: ["**/viewer/*.js", "**/*.browser.js", "**/example/{page,extensions}.js", "**/arena/page/*.mjs", "**/tutorial/*/game.js"], languageOptions: { globals: globals.browser } },
  { files: ["**/*.{js,mjs,cjs}"], ignores: ["**/client/*.js", "**/viewer/*.js", "**/arena/page/*.mjs", "**/tutorial/*/game.js"], languageOptions: { globals: globals.node } },
];
