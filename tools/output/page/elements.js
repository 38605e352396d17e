/* SPDX-License-Identifier: MIT */

/* Makes elements. A name from a trace only ever passes through textContent, or onto a canvas. */
"use strict";

function add(parent, tag, attributes = {}, text = "") {
   const node = tag === "svg" || parent instanceof SVGElement
      ? document.createElementNS("http://www.w3.org/2000/svg", tag)
      : document.createElement(tag);

   for (const [name, value] of Object.entries(attributes))
      node.setAttribute(name, value);
   node.textContent = text;
   return parent.appendChild(node);
}

/* `label` says in words what a sign stands for. */
function addButton(parent, text, act, label = "") {
   const button = add(parent, "button", label ? {"aria-label": label, title: label} : {}, text);

   button.addEventListener("click", act);
   return button;
}

/* Puts a tip beside x, on the side that has more room. */
function placeTip(tip, x, width) {
   tip.style.left = `${Math.max(0, x > width / 2 ? x - 12 - tip.offsetWidth : x + 12)}px`;
}
