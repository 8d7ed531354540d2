<template>
  <div class="emptor-frame">
    <div v-if="controls.scenarios" class="emptor" :data-tick="status.tick" :data-busy="String(busy)"
         @input="edit($event.target)" @change="edit($event.target); commit()" @focusout="commit()"
         @scroll.capture.passive="follow($event.target)" @keydown.esc="press('dismiss')"
         @pointerdown.capture="pressedAt = status.done" @click="pressedAt = null" @keydown.capture="pressedAt = null">
      <header>
        <h1>Emptor</h1>
        <select class="scenario" name="scenario" aria-label="Scenario">
          <option v-for="[name, title] in controls.scenarios" :key="name" :value="name"
                  :selected="is('scenario', name)">{{ title }}</option>
        </select>
        <div class="transport">
          <button class="main" :aria-disabled="String(!status.can_step)" @click="press(status.playing ? 'pause' : 'play')">
            <svg viewBox="0 0 10 10"><path :d="status.playing ? 'M1 0h3v10H1zM6 0h3v10H6z' : 'M1 0l9 5-9 5z'"/></svg>
            {{ status.playing ? "Pause" : "Play" }}
          </button>
          <button :aria-disabled="String(!status.can_step)" @click="press('tick')">One tick</button>
          <button :aria-disabled="String(!status.can_step)" @click="press('round')">One round</button>
          <button @click="press('reset')">Reset</button>
        </div>
        <div class="switch" role="group" aria-label="Speed">
          <button v-for="speed in status.speeds" :key="speed" :aria-pressed="String(speed === status.speed)"
                  :title="'Speed: ' + speed" @click="press('choose_speed', speed)">{{ speed }}</button>
        </div>
        <div class="clock" :style="{opacity: status.rounds ? 1 : 0}"><b>Round {{ status.round }}</b> of {{ status.rounds }} · tick {{ status.tick }}</div>
        <div v-if="status.tabs.length > 1" class="switch" role="group" aria-label="View">
          <button v-for="tab in status.tabs" :key="tab" class="tab" :aria-pressed="String(is('tab', tab))"
                  @click="press('set_key', 'tab', tab)">{{ tab }}</button>
        </div>
      </header>

      <p v-if="controls.description" class="about">{{ controls.description }}</p>

      <aside class="settings" aria-label="Settings">
        <div class="scrolls">
          <section v-if="controls.points.length" class="of-sweep">
            <h3>Point of the sweep</h3>
            <p>{{ controls.axes }}</p>
            <select name="point" aria-label="Point of the sweep">
              <option v-for="(point, number) in controls.points" :key="number" :value="number"
                      :selected="is('point', number)">{{ point }}</option>
            </select>
          </section>
          <section v-for="section in controls.sections" :key="section.heading" :class="'of-' + section.heading.toLowerCase()">
            <h3>{{ section.heading }}</h3>
            <template v-for="field in section.fields">
              <label v-if="field.step" :key="field.key" class="slider" :title="field.key">
                <span>{{ field.label }}</span><b>{{ shown(field.key) }}</b>
                <input type="range" :name="field.key" :aria-label="field.label" :min="field.min" :max="field.max"
                       :step="field.step" :value="shown(field.key)">
              </label>
              <div v-else-if="field.options" :key="field.key" class="pair">
                <span v-if="field.key !== 'attack'">{{ field.label }}</span>
                <select :name="field.key" :aria-label="field.label">
                  <option v-for="[value, words] in field.options" :key="value" :value="value"
                          :selected="is(field.key, value)">{{ words }}</option>
                </select>
                <label v-if="field.key === 'attack'" class="button" title="Add an attack from a file that emptor attack wrote">
                  Open a file…<input type="file" accept=".toml,.txt" aria-label="Open a file with a found attack" @change="upload($event.target)">
                </label>
              </div>
              <label v-else-if="field.kind === 'Checkbox'" :key="field.key" class="ticked" :title="field.label + ': ' + field.sentence">
                <input type="checkbox" :name="field.key" :checked="shown(field.key)"><span>{{ field.label }}</span>
              </label>
              <label v-else :key="field.key" class="pair">{{ field.label }}
                <input inputmode="numeric" autocomplete="off" :name="field.key" :value="shown(field.key)">
              </label>
            </template>
            <p v-if="section.heading === 'Attack' && controls.attack_description" class="none">{{ controls.attack_description }}</p>
          </section>
        </div>
        <button v-for="(file, place) in controls.files" :key="place" class="download"
                :title="place ? 'Keep it beside the scenario file' : 'emptor run ' + file.name + ' plays this run first'"
                @click="download(place)">
          {{ place ? "and " + file.name : "Download scenario" }}
        </button>
      </aside>

      <div class="narrator" :aria-live="status.playing ? 'off' : 'polite'" data-view="caption"></div>

      <main class="stage" ref="stage">
        <div v-if="views.market" key="market" class="card market">
          <div class="top">
            <div class="grows" data-view="story"></div>
            <div class="switch" role="group" aria-label="Colours">
              <button :aria-pressed="String(status.truth)" @click="press('choose_truth', true)">Hidden truth</button>
              <button :aria-pressed="String(!status.truth)" @click="press('choose_truth', false)">Buyer’s beliefs</button>
            </div>
          </div>
          <div class="picture" data-view="market" @click="look" @keydown.enter="look" @keydown.space.prevent="look"></div>
        </div>
        <template v-for="name in ['harm', 'platform', 'comparison', 'game']">
          <div v-if="views[name]" :key="name" :class="['card', name]" :data-view="name"></div>
        </template>
      </main>

      <aside v-if="views.inside || views.customer" class="card inside">
        <div class="top">
          <h3 v-if="views.inside">Inside</h3>
          <select :name="labelKey" :aria-label="views.inside ? 'Buyer' : 'Banker'">
            <option v-for="[label, words] in controls.labels" :key="label" :value="label"
                    :selected="is(labelKey, label)">{{ words }}</option>
          </select>
          <h3 v-if="views.customer">and customer</h3>
          <input v-if="controls.member.max || views.customer" type="number" :name="controls.member.label" min="0" :max="controls.member.max"
                 :aria-label="views.inside ? 'Which buyer' : 'Customer'" :value="shown(controls.member.label)">
        </div>
        <div class="sections" :data-view="views.inside ? 'inside' : 'customer'"></div>
      </aside>

      <div class="messages">
        <div v-if="status.progress" key="progress" class="progress" role="status">
          <b>{{ status.progress[0] }}…</b>
          <progress :value="status.progress[1]"></progress>
          <small v-if="status.progress[0].startsWith('Solving')">A policy is solved once, and then kept for later runs.</small>
        </div>
        <div v-if="status.waiting" key="waiting" class="progress" role="status"><b>Waiting for the language model…</b></div>
        <div v-if="status.problem || status.notice" key="message" :class="['message', {problem: status.problem}]" role="alert">
          <span>{{ status.problem || status.notice }}</span><button @click="press('dismiss')">Close</button>
        </div>
      </div>
    </div>
  </div>
</template>

<script>
const atEnd = log => log.scrollHeight - log.scrollTop - log.clientHeight < 4;

// Change a node's children into another's in place, which keeps focus, selections and scrolling.
function patch(node, model, hold) {
  const wanted = [...model.childNodes];
  while (node.childNodes.length > wanted.length) node.lastChild.remove();
  wanted.forEach((next, place) => {
    const child = node.childNodes[place];
    if (!child) node.append(next);
    else if (child.isEqualNode(next) || (hold && child.classList?.contains("reading"))) return;
    else if (child.nodeName !== next.nodeName || !child.attributes) child.replaceWith(next);
    else {
      for (const {name} of [...child.attributes]) if (!next.hasAttribute(name)) child.removeAttribute(name);
      for (const {name, value} of next.attributes) if (child.getAttribute(name) !== value) child.setAttribute(name, value);
      patch(child, next, hold);
    }
  });
}

module.exports = {
  // An edit is shown in place of the server's value until a picture reflects it. See player.py.
  data: () => ({edits: {}, sent: 0, wanted: null, pressedAt: null}),
  computed: {
    busy() { return this.status.done < this.sent || Boolean(this.status.progress); },
    labelKey() { return this.views.inside ? "watch" : "banker"; },
  },
  watch: {
    status() {
      for (const [key, {number}] of Object.entries(this.edits)) {
        if (number && number <= this.status.done) this.$delete(this.edits, key);
      }
      this.save();
    },
    controls() { this.address(); },
  },
  mounted() {
    this.sizes = new ResizeObserver(() => this.measure());
    this.sizes.observe(this.$el);
    // Solara's page forbids zooming.
    if (this.addressed) document.querySelector("meta[name=viewport]").content = "width=device-width, initial-scale=1";
    this.address();
    this.draw();
  },
  updated() { this.draw(); },
  beforeDestroy() { this.sizes.disconnect(); },
  methods: {
    shown(key) { return key in this.edits ? this.edits[key].value : this.controls.values[key]; },
    is(key, value) { return String(this.shown(key)) === String(value); },
    // Pressing the pointer sends what was typed, and the reply can come before the click does.
    seen() { return this.pressedAt ?? this.status.done; },
    tell(...command) {
      this.sent = Math.max(this.sent, this.status.done) + 1;
      this.send({number: this.sent, seen: this.seen(), command});
      return this.sent;
    },
    press(...command) {
      this.commit();
      this.tell(...command);
    },
    edit({name, type, value, checked}) {
      if (name) this.$set(this.edits, name, {value: type === "checkbox" ? checked : value, number: 0});
    },
    commit() {
      for (const [key, edit] of Object.entries(this.edits)) edit.number ||= this.tell("set_key", key, edit.value);
    },
    look({target}) {
      const buyer = target.closest("[data-buyer]");
      if (buyer) this.press("set_key", "watch", buyer.dataset.buyer);
    },
    async upload(input) {
      const [file] = input.files;
      if (file) this.press("open_attack", file.name, await file.slice(0, this.controls.largest_file + 4).text());
      input.value = "";
    },

    // A file is saved once it has every edit in it, and not if one of them is refused.
    download(place) {
      this.commit();
      this.wanted = {place, seen: this.seen()};
      this.save();
    },
    save() {
      if (this.wanted === null || this.busy) return;
      const {place, seen} = this.wanted, file = this.controls.files[place];
      this.wanted = null;
      if (!file || (this.status.problem && this.status.refused > seen)) return;
      const href = URL.createObjectURL(new Blob([file.text], {type: "application/toml"}));
      Object.assign(document.createElement("a"), {href, download: file.name}).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
    },
    address() {
      if (this.addressed && this.controls.link) history.replaceState(history.state, "", "?" + this.controls.link);
    },

    // Pictures are drawn for the room that they have, so that their text keeps its size.
    measure() {
      const stage = this.$refs.stage;
      if (!stage?.clientWidth) return;
      const width = Math.round(14 * (stage.clientWidth / parseFloat(getComputedStyle(stage).fontSize) - 2));
      if (width !== this.width) this.tell("resize", this.width = width);
    },
    draw() {
      for (const box of this.$el.querySelectorAll("[data-view]")) {
        const html = this.views[box.dataset.view] || "", {subject} = this.status;
        if (html === box.html && subject === box.subject) continue;
        const model = Object.assign(document.createElement("template"), {innerHTML: html});
        box.querySelectorAll(".log").forEach(this.hold);
        patch(box, model.content, subject === box.subject);
        Object.assign(box, {html, subject});
      }
      for (const log of this.$el.querySelectorAll("section:not(.reading) > .log")) {
        log.scrollTop = log.scrollHeight;
        log.end = log.scrollTop;
      }
      if (this.$refs.stage && !this.width) this.sizes.observe(this.$refs.stage);
    },

    // A log that the reader has scrolled back stands still, until it is scrolled to its end again.
    hold(log) {
      const section = log.parentNode;
      section.classList.toggle("reading", !atEnd(log) && (section.matches(".reading") || log.scrollTop < log.end));
    },
    follow(log) {
      if (!log.matches(".log")) return;
      const wasHeld = log.parentNode.matches(".reading");
      this.hold(log);
      if (wasHeld && atEnd(log)) {
        log.closest("[data-view]").html = null;
        this.draw();
      }
    },
  },
};
</script>
