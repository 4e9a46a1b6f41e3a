
resource "kubernetes_cron_job_run" "report" {
  cron_job  = "report"
  namespace = var.namespace
  triggers  = { release = "1" }
}
