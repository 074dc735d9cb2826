// Added to the Formgrader's pages. It shows what their tables and boxes have no place for.
/* global $, MathJax */

function afterRendering(View, more) {
  const render = View?.prototype.render;
  if (!render) return;
  View.prototype.render = function () {
    render.call(this);
    more(this, this.model.toJSON());
  };
}

for (const name of [
  "Submission",
  "SubmittedNotebook",
  "Student",
  "StudentSubmission",
  "StudentSubmittedNotebook",
]) {
  afterRendering(window[`${name}UI`], (view, { status, verdict }) => {
    view.$el.find(".score").append(
      $("<small>")
        .addClass("show text-muted")
        .text(verdict ?? ""),
    );
    if (status === "failed" || status === "review") {
      view.$el.find(".status .label").attr("class", "label label-danger").text(status);
    }
  });
}

afterRendering(window.GradeUI, (view, grade) => {
  if (!$("#standing").length) $("<div id='standing' role='status'>").appendTo("nav .container");
  $("#standing")
    .attr("class", `alert ${grade.final ? "alert-success" : "alert-warning"}`)
    .css({ clear: "both", margin: "0 0 6px", padding: "6px 12px" })
    .empty()
    .append($("<b>").text(`${grade.standing}. `), $("<span>").text(grade.verdict));
  $("body").css("padding-top", $("nav").outerHeight() + 10);

  if (grade.needs_manual_grade && grade.auto_score !== null) view.$mark_graded.show();
  if (grade.model_answer && !view.$el.find("details").length) {
    // The server has made this safe in the same way as a student's Markdown.
    const model = $("<details open class='panel-footer'><summary><b>Model answer</b></summary>");
    view.$el.find(".panel-body").first().after(model.append(grade.model_answer));
    if (window.MathJax?.Hub) MathJax.Hub.Queue(["Typeset", MathJax.Hub, model[0]]);
  }
});

$("th:contains('Average Score'), th:contains('Avg. Score')").append(" (before late penalties)");
