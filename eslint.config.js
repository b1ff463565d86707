import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    files: ["crates/**/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-syntax": [
        "error",
        {
          selector: "AssignmentExpression > MemberExpression.left[property.name=/^on[a-z]+$/]",
          message: "A handler that is assigned cancels its event by returning false. Add a listener.",
        },
        {
          selector: "MemberExpression[property.name=/^(inner|outer)HTML$|^insertAdjacentHTML$/]",
          message: "Text from the run must stay text.",
        },
        {
          selector: "ImportDefaultSpecifier, ImportNamespaceSpecifier",
          message: "The command joins the modules into one, so only named imports work.",
        },
      ],
    },
  },
];
