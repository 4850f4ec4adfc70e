/* exported Address */
"use strict";

/** Keeps the step and the settings after the `#`, so that a link, a reload and Back all lead here. */
class Address {
  /** Browsers refuse a page that changes its address much more often. */
  static INTERVAL_MS = 120;

  /** `fields` are the controls whose values it keeps, each under its id. */
  constructor(fields) {
    this.fields = fields;
    this.defaults = fields.map((field) => Address.valueOf(field));
    this.timer = null;
  }

  static valueOf(field) {
    return field.type === "checkbox" ? `${Number(field.checked)}` : field.value;
  }

  /** Sets the fields, and returns the step's number, or null if there is none. */
  read() {
    const settings = new URLSearchParams(location.hash.slice(1));
    this.fields.forEach((field, index) => {
      const value = settings.get(field.id) ?? this.defaults[index];
      if (field.type === "checkbox") field.checked = value === "1";
      else field.value = value;
      if (field.selectedIndex === -1) field.value = this.defaults[index];
    });
    this.wanted = this.written = location.hash;
    return settings.get("step");
  }

  save(step) {
    const settings = new URLSearchParams(step ? { step } : {});
    this.fields.forEach((field, index) => {
      if (Address.valueOf(field) !== this.defaults[index]) settings.set(field.id, Address.valueOf(field));
    });
    this.wanted = settings.size > 0 ? `#${settings}` : "";
    if (this.timer === null) this.flush();
  }

  flush() {
    this.timer = null;
    if (this.wanted === this.written) return;
    this.written = this.wanted;
    window.history.replaceState(null, "", this.wanted || location.pathname);
    this.timer = setTimeout(() => this.flush(), Address.INTERVAL_MS);
  }
}
