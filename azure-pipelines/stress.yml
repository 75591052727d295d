# A job that runs a map of stress tests, one at a time. docs/azure.md describes the parameters.
parameters:
  - {name: name, type: string, default: subtest}
  - {name: tests, type: object}
  - {name: duration, type: string, default: '600'}
  - {name: interference, type: string, default: 'Yes'}
  - {name: validate, type: string, default: 'Yes'}
  - {name: initial_delay, type: string, default: '20'}
  - {name: cycles, type: string, default: '100'}
  - {name: downtime, type: string, default: '5'}
  - {name: uptime, type: string, default: '180'}
  - {name: ece, type: string, default: '0'}
  - {name: allow_list, type: string, default: ''}
  - {name: overrides, type: string, default: ''}
  - {name: overtime, type: string, default: '900'}

  - {name: hosts, type: string, default: $(agent_hosts)}
  - {name: launcher, type: string, default: ssh}
  - {name: port_down, type: string, default: ''}
  - {name: port_up, type: string, default: ''}

  - {name: ucx_prefix, type: string, default: ''}
  - {name: ucx_artifact, type: string, default: ''}
  - {name: ucx_pipeline, type: string, default: current}
  - {name: artifact, type: string, default: drop_$(Build.BuildId)}

  - {name: pool, type: string, default: Default}
  - {name: demands, type: object, default: [ucx_iodemo -equals yes]}
  - {name: vm_image, type: string, default: ''}
  - {name: depends_on, type: object, default: [io_build]}
  - {name: condition, type: string, default: succeeded()}
  - name: setup
    type: stepList
    default:
      - checkout: none

jobs:
  - job: stress_${{ parameters.name }}
    dependsOn: ${{ parameters.depends_on }}
    condition: ${{ parameters.condition }}
    pool:
      ${{ if ne(parameters.vm_image, '') }}:
        vmImage: ${{ parameters.vm_image }}
      ${{ if eq(parameters.vm_image, '') }}:
        name: ${{ parameters.pool }}
        demands: ${{ parameters.demands }}
    workspace:
      clean: all
    # The script limits each test to its duration plus `overtime`.
    timeoutInMinutes: 0
    cancelTimeoutInMinutes: 15

    # Tests are steps, and not legs of a matrix: the name of a leg may not be free text.
    steps:
      - ${{ each test in parameters.tests }}:
          - ${{ each pair in test.value }}:
              - ${{ if notIn(pair.key, 'test_name', 'args', 'interface', 'tls', 'extra_run_args', 'initial_delay', 'ece', 'overrides') }}:
                  - bash: exit 2
                    displayName: Unknown key ${{ pair.key }} in ${{ test.key }}

      - ${{ parameters.setup }}

      - template: steps/tools.yml
        parameters:
          artifact: ${{ parameters.artifact }}
          ucx_prefix: ${{ parameters.ucx_prefix }}
          ucx_artifact: ${{ parameters.ucx_artifact }}
          ucx_pipeline: ${{ parameters.ucx_pipeline }}

      - ${{ each test in parameters.tests }}:
          - bash: exec "$PIPELINE_WORKSPACE/iodemo/share/iodemo/scripts/azure-stress.sh" run
            displayName: ${{ test.key }}
            condition: and(succeededOrFailed(), eq(variables.iodemo_ready, 'true'))
            env:
              IODEMO_OUT: $(Build.ArtifactStagingDirectory)
              IODEMO_UCX_PREFIX: $(iodemo_ucx)
              IODEMO_TITLE: ${{ test.key }}
              IODEMO_TEST_NAME: ${{ test.value.test_name }}
              IODEMO_ARGS: ${{ test.value.args }}
              IODEMO_INTERFACE: ${{ test.value.interface }}
              IODEMO_TLS: ${{ test.value.tls }}
              IODEMO_EXTRA_RUN_ARGS: ${{ test.value.extra_run_args }}
              IODEMO_TEST_OVERRIDES: ${{ test.value.overrides }}
              IODEMO_INITIAL_DELAY: ${{ coalesce(test.value.initial_delay, parameters.initial_delay) }}
              IODEMO_ECE: ${{ coalesce(test.value.ece, parameters.ece) }}
              IODEMO_DURATION: ${{ parameters.duration }}
              IODEMO_INTERFERENCE: ${{ parameters.interference }}
              IODEMO_VALIDATE: ${{ parameters.validate }}
              IODEMO_CYCLES: ${{ parameters.cycles }}
              IODEMO_DOWNTIME: ${{ parameters.downtime }}
              IODEMO_UPTIME: ${{ parameters.uptime }}
              IODEMO_ALLOW_LIST: ${{ parameters.allow_list }}
              IODEMO_OVERRIDES: ${{ parameters.overrides }}
              IODEMO_OVERTIME: ${{ parameters.overtime }}
              IODEMO_HOSTS: ${{ parameters.hosts }}
              IODEMO_LAUNCHER: ${{ parameters.launcher }}
              IODEMO_PORT_DOWN: ${{ parameters.port_down }}
              IODEMO_PORT_UP: ${{ parameters.port_up }}

          - bash: exec "$PIPELINE_WORKSPACE/iodemo/share/iodemo/scripts/azure-stress.sh" restore
            displayName: Restore the ports
            condition: and(always(), eq(variables.iodemo_ready, 'true'))
            timeoutInMinutes: 10
            env:
              IODEMO_OUT: $(Build.ArtifactStagingDirectory)

      - bash: exec "$PIPELINE_WORKSPACE/iodemo/share/iodemo/scripts/azure-stress.sh" report
        displayName: Summarize
        condition: and(always(), eq(variables.iodemo_ready, 'true'))
        timeoutInMinutes: 10
        env:
          IODEMO_OUT: $(Build.ArtifactStagingDirectory)

      - template: steps/publish.yml
        parameters:
          job: stress_${{ parameters.name }}
          junit: junit.xml
