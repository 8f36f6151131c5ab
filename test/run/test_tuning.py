"""Searches: variants that fault, --race, repeated races, and set-up that cases share."""

import signal
import unittest

from harness import Case


class Tuning(Case):
    def start(self, arguments, env=None, **options):
        return super().start(arguments, {"MAIN": "tuning"} | (env or {}), **options)

    def outcomes(self):
        results = self.document()["results"]
        return [(r.get("race") or {}).get("outcome", r["status"]) for r in results]

    def times(self):
        return [r["time_ns"] and r["time_ns"]["estimate"] for r in self.document()["results"]]


class FaultingVariants(Tuning):
    def test_a_variant_that_faults_costs_only_itself_whatever_its_name(self):
        results = self.measure("-b lineup -a scripts=1000+fault+2000+fault", 1, {"ODD": "1"})
        self.assertEqual(self.times(), [1000, None, 2000, None])
        self.assertEqual(results[1]["cause"], "device-lost")
        self.assertIn("an illegal address", results[1]["message"])
        self.assertEqual(self.said().count("called:fault"), 2)

    def test_the_same_holds_in_a_race(self):
        self.measure("-b lineup -a scripts=fault+2000+fault+1000 -a race=1", 1)
        self.assertEqual(self.outcomes(), ["failed", "beaten", "failed", "best"])

    def test_finished_backends_are_kept(self):
        self.measure("-b lineup -a scripts=1000-1100+late_fault --backend cold,hot,graph", 1)
        self.assertEqual(self.statuses(), ["ok", "ok", "ok", "failed", "ok", "failed"])
        self.assertEqual(self.times()[::2], [1000, 1100, 1100])

    def test_it_ends_when_all_of_them_fault(self):
        self.measure("-b lineup -a scripts=fault+fault+fault -b fine -a n=1", 1)
        self.assertEqual(self.statuses(), ["failed"] * 3 + ["ok"])

    def test_later_passes_do_not_call_it_again(self):
        results = self.measure("-b lineup -a scripts=1000+fault+1000-1000-fault --repeat 3", 1)
        self.assertEqual(self.statuses(), ["ok", "failed", "failed"])
        self.assertEqual(results[0]["passes_ns"], [1000] * 3)
        self.assertEqual(self.said().count("called:fault"), 2)

    def test_resuming_tries_it_again(self):
        self.measure("-b lineup -a scripts=1000+fault-2000 --resume", 1)
        self.measure("-b lineup -a scripts=1000+fault-2000 --resume")
        self.assertEqual(self.times(), [1000, 2000])

    def test_the_case_timeout_holds_in_the_next_worker(self):
        results = self.measure("-b lineup -a scripts=fault+hang --case-timeout 1", 1)
        self.assertEqual([r["cause"] for r in results], ["timeout"])

    def test_without_a_worker_all_the_variants_fail(self):
        self.measure("-b lineup -a scripts=1000+fault --in-process", 1)
        self.assertEqual(self.statuses(), ["failed"] * 2)


class RepeatedRaces(Tuning):
    def test_rough_times_stay_out_of_those_of_the_contenders(self):
        scripts = "1000-5000-1100+5000-1200-5000+9000-9300-9600"
        self.measure(f"-b lineup -a scripts={scripts} -a race=1 --repeat 3")
        self.assertEqual(self.outcomes(), ["best", "tied", "beaten"])
        self.assertEqual(self.times(), [1050, 1200, 9300])

    def test_every_pass_is_made_although_no_time_rests_on_all(self):
        self.measure("-b lineup -a scripts=1000-5000-1100+5000-1200-5000 -a race=1 --repeat 3")
        self.assertEqual(self.times(), [1050, 1200])

    def test_a_best_that_fails_later_is_succeeded(self):
        self.measure("-b lineup -a scripts=1000-throw+2000+9000 -a race=1 --repeat 2", 1)
        self.assertEqual(self.outcomes(), ["failed", "best", "beaten"])


class RacingCases(Tuning):
    def race(self, scripts, more="", status=0, env=None):
        return self.measure(
            f"-b tuned -a script={scripts} --best script --race {more}", status, env
        )

    def runs(self, scripts, n=1):
        return [self.said().count(f"{n}:{script}") for script in scripts.split(",")]

    def test_slow_cases_are_given_up_and_close_ones_measured_again(self):
        scripts = "5000,1000-1020-1025,90000,1010-1005-1030,1500"
        results = self.race(scripts)
        self.assertEqual(self.outcomes(), ["beaten", "tied", "beaten", "best", "beaten"])
        self.assertEqual(self.times(), [5000, 1020, 90000, 1030, 1500])
        self.assertEqual(self.runs(scripts), [1, 2, 1, 3, 1])
        self.assertLess(results[2]["sample_count"], results[0]["sample_count"])

    def test_a_program_that_makes_its_own_arguments_keeps_its_race(self):
        results = self.measure("-b tuned -a script=5000,1000", 0, {"ALWAYS_RACE": "1"})
        run = self.document()["run"]
        self.assertNotIn("--race", run["command"])
        self.assertEqual(run["tuning_axes"], ["script"])
        self.assertEqual([r["race"]["axes"] for r in results], [["script"]] * 2)
        self.assertRegex(self.stdout, r"script=1000 .* best .*\n.*script=5000 .* beaten ")

    def test_each_size_backend_and_device_has_its_own_contest(self):
        self.race(
            "2000,1000,3000", "-a n=1,50 --backend cold,hot -d all", 0, {"STAND_IN_GPUS": "2"}
        )
        self.assertEqual(self.outcomes(), (["beaten"] * 4 + ["best"] * 4 + ["beaten"] * 4) * 2)

    def test_a_case_that_was_given_up_wins_if_the_leader_does_not_hold(self):
        for leader, status in [("1000-throw", 1), ("1000-abort", 1), ("1000-7000", 0)]:
            results = self.race(f"{leader},4000", status=status)
            self.assertEqual(self.outcomes(), ["failed" if status else "beaten", "best"])
            self.assertEqual(results[1]["stop"], "precision")

    def test_a_benchmark_without_the_axis_is_left_alone(self):
        self.race("1000", "-b fine -a n=1 --in-process")
        self.assertEqual(self.outcomes(), ["best", "ok"])
        self.assertEqual(self.runs("1000"), [1])

    def test_each_variant_has_its_own_contest_unless_it_is_tuned_too(self):
        run = "-b lineup -a scripts=1000+8000,2000+6000 --race --best scripts"
        self.measure(run)
        self.assertEqual(self.outcomes(), ["best", "beaten", "beaten", "best"])
        self.measure(run + ",variant")
        self.assertEqual(self.outcomes(), ["best", "beaten", "beaten", "beaten"])

    def test_cases_that_race_their_own_variants_have_one_winner_among_them(self):
        run = "-b lineup -a scripts=3000+8000,6000+1000,1010+5000 -a race=1 --race --best scripts"
        self.measure(run + ",variant")
        self.assertEqual(self.outcomes(), ["beaten"] * 3 + ["best", "tied", "beaten"])
        self.assertIn("needs 'variant'", self.measure(run, 1)[0]["message"])

    def test_a_run_that_was_interrupted_in_the_finals_is_finished_once(self):
        scripts = "1000-hang-1005,1010,9000"
        arguments = f"-b tuned -a script={scripts} --best script --race --json out.json"
        process, _ = self.start_hanging(arguments)
        process.terminate()
        self.finish(process, -signal.SIGTERM)
        self.assertEqual(self.outcomes(), ["ok", "ok", "beaten"])
        results = self.race(scripts, "--resume")
        self.assertEqual(self.outcomes(), ["best", "tied", "beaten"])
        self.assertEqual(self.race(scripts, "--resume"), results)

    def test_raced_and_plain_runs_do_not_resume_each_other(self):
        self.measure("-b tuned")
        plain = self.document()["run"]["plan"]
        self.measure("-b tuned --best script")
        self.assertEqual(self.document()["run"]["plan"], plain)
        self.run_with("-b tuned --best script --race --resume --json out.json", 2)
        self.race("1000")
        for other in ["", "--best n --race"]:
            self.run_with(f"-b tuned {other} --resume --json out.json", 2)
            self.assertIn("--race", self.stderr)


class SharedSetUp(Tuning):
    def lives(self):
        return " ".join(word for word in self.said() if word[0] in "+-" or word == "fine1")

    def test_a_value_is_rebuilt_only_when_its_axes_change(self):
        for mode in ["", "--in-process"]:
            self.measure(f"-b sharing -a n=1,2 -a k=x,y -a how=none,idle {mode}")
            self.assertEqual(
                self.lives(), "+a1 +b1x -b1x +b1y -b1y -a1 +a2 +b2x -b2x +b2y -b2y -a2"
            )
            self.journal_file.unlink()

    def test_each_device_has_its_own_until_the_next_benchmark(self):
        self.measure("-b sharing -a how=none,idle -d all -b fine -a n=1", 0, {"STAND_IN_GPUS": "2"})
        self.assertEqual(self.lives(), "+a1 +b1x +a1@1 +b1x@1 -b1x -a1 -b1x@1 -a1@1 fine1")

    def test_the_value_of_one_type_makes_way_for_that_of_the_next(self):
        self.measure("-b typed")
        self.assertEqual(self.lives(), "+4 -4 +8 -8")

    def test_an_exception_in_the_maker_fails_only_that_case(self):
        results = self.measure("-b sharing -a n=1,throw,2", 1)
        self.assertEqual(self.statuses(), ["ok", "failed", "ok"])
        self.assertIn("thrown on purpose", results[1]["message"])

    def test_a_new_worker_rebuilds_it(self):
        self.measure("-b sharing -a how=none,fault,idle", 1)
        self.assertEqual(self.statuses(), ["ok", "failed", "ok"])
        self.assertEqual(self.lives(), "+a1 +b1x +a1 +b1x -b1x -a1")

    def test_it_is_not_destroyed_on_a_lost_device(self):
        self.measure("-b sharing -a how=fault --in-process", 1)
        self.assertEqual(self.lives(), "+a1 +b1x")

    def test_a_crash_in_its_destructor_is_not_blamed_on_the_next_benchmark(self):
        self.measure("-b sharing -b fine -a n=1", 0, {"BRITTLE": "1"})
        self.assertIn("destroying what 'sharing' shares", self.stderr)


if __name__ == "__main__":
    unittest.main()
