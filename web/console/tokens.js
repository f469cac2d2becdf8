// The project's tokens.
import { call, session } from "./api.js";
import { action, field, inform } from "./dialogs.js";
import { h } from "./dom.js";
import {
  badge,
  code,
  filterBox,
  filtered,
  heading,
  loaded,
  muted,
  noMatch,
  table,
  when,
} from "./parts.js";
import { resource } from "./store.js";

// A custodian's is made only on the host.
const ROLES = {
  operator: "runs sandboxes, and answers approvals",
  evaluator: "runs evaluations, claims and trials",
  auditor: "reads, and changes nothing",
  admin: "sets templates and tokens",
};

function showOnce({ name, token }) {
  const onfocus = ({ target }) => target.select();
  inform(
    `The token of ${name}`,
    field("Copy it now: it is not shown again", "token", {
      value: token,
      readonly: true,
      autofocus: true,
      onfocus,
    }),
  );
}

function createButton() {
  const role = ([name, about]) =>
    h("label", h("input", { type: "checkbox", name: "roles", value: name }), name, muted(about));
  return action(
    "createToken",
    "New token",
    {
      title: "New token",
      body: [
        field("Its holder's name", "name", { required: true, maxlength: 64 }),
        h("fieldset", h("legend", "Roles"), Object.entries(ROLES).map(role)),
        field("Days until it expires", "days", {
          type: "number",
          min: 1,
          max: 3650,
          value: 90,
          required: true,
        }),
      ],
      verb: "Create",
      async perform(form) {
        if (!form.has("roles")) throw new Error("Choose at least one role.");
        return call(
          "createToken",
          {},
          {
            name: form.get("name"),
            roles: form.getAll("roles"),
            expires_in: form.get("days") * 86400,
          },
        );
      },
      done: showOnce,
    },
    "c",
  );
}

function revokeButton({ id, name, status }) {
  return (
    status === "active" &&
    action(
      "revokeToken",
      "Revoke",
      {
        title: [`Revoke the token of ${name}, `, code(id)],
        body: h(
          "p",
          id === session.me.id
            ? "It is the one that you are using, so you will be signed out."
            : "It stops working at once.",
        ),
        verb: "Revoke",
        isDangerous: true,
        perform: () => call("revokeToken", { id }),
        done: "The token is revoked.",
      },
      "x",
    )
  );
}

export function tokensView(state) {
  const show = ({ tokens }) =>
    table(
      "Tokens",
      filtered(
        state,
        tokens,
        (token) => `${token.id} ${token.name} ${token.roles} ${token.status}`,
      ),
      {
        key: (token) => token.id,
        cells: [
          [
            "Holder",
            (token) => [h("strong", token.name), token.id === session.me.id && muted(" (you)")],
          ],
          ["Id", (token) => code(token.id)],
          ["Status", (token) => badge(token.status)],
          ["Roles", (token) => token.roles.join(", "), "wide"],
          ["Made by", (token) => token.makers.join(", ") || muted("the host")],
          ["Made", (token) => when(token.created), "number"],
          ["Expires", (token) => when(token.expires), "number"],
          ["", revokeButton, "on-focus"],
        ],
        otherwise: noMatch(state),
      },
    );
  return [
    heading("Tokens", { tools: [filterBox(state, "Filter tokens"), createButton()] }),
    h("div.panel", loaded(resource("listTokens", {}, { every: 15_000 }), show)),
  ];
}
