"""What is refused, and how a robot's files bear on stored work."""

import os

import pytest

MODEL = """
    #include <simrun/trial.h>
    #include <simrun/robot.h>
    typedef struct { real x; } Outcome;
    void trial(Outcome *out, global const Data *d, Context *c) {
        Robot robot;
        real ctrl[NU + 1] = {0};
        robot_reset(&robot);
        BODY
    }
"""


def robot(joint="", geom="", body="", floor="", rest="", name="knee"):
    return f"""
        <mujoco><worldbody>
          <geom name="floor" type="plane" size="1 1 1" {floor}/><site name="post"/>
          <body name="leg" pos="0 0 1" {body}><joint name="{name}" {joint}/><site name="toe"/>
            <geom name="shin" size=".1 .1 .1" pos=".3 0 0" {geom}/></body>
        </worldbody>{rest}</mujoco>"""


def configure(simrun, xml, body="out->x = robot.qpos[0];"):
    simrun.write("robot.xml", xml)
    ini = "robot = robot.xml\n[trial]\ntrials = 10\n"
    return simrun.configure(MODEL.replace("BODY", body), ini)


def complaint(simrun, xml, *settings, **options):
    return simrun(configure(simrun, xml, **options), *settings, status=2).stderr


def tendon(attribute):
    return f'<tendon><fixed name="cord" {attribute}><joint joint="knee" coef="1"/></fixed></tendon>'


def actuator(attributes):
    return f'{tendon("")}<actuator><general name="drive" {attributes}/></actuator>'


PAIR = "the pair of geom 'floor' and geom 'shin' has"
UNBUILT = {
    "joint 'knee' has frictionloss": robot(joint='frictionloss="1"'),
    "joint 'knee' has a margin of over half": robot(joint='range="0 1" margin="1"'),
    "joint 'knee' has a solref of mixed signs": robot(joint='range="0 1" solreflimit="1 -1"'),
    f"{PAIR} contacts of plane against cylinder": robot(geom='type="cylinder"'),
    f"{PAIR} contacts of plane against ellipsoid": robot(geom='type="ellipsoid"'),
    f"{PAIR} a condim over 3": robot(floor='condim="4"'),
    "contacts of sphere against box": robot().replace('type="plane"', 'type="box"'),
    'cone="elliptic"': robot(rest='<option cone="elliptic"/>'),
    "an implicit or discrete integrator": robot(rest='<option integrator="implicit"/>'),
    "noslip_iterations": robot(rest='<option noslip_iterations="2"/>'),
    'override="enable"': robot(rest='<option><flag override="enable"/></option>'),
    "geom 'shin' has fluidshape": robot(
        geom='fluidshape="ellipsoid"', rest='<option density="1"/>'
    ),
    "equality 'tie' has a constraint": robot(
        rest='<equality><joint name="tie" joint1="knee"/></equality>'
    ),
    "tendon 'cord' has a range": robot(rest=tendon('range="0 1"')),
    "tendon 'cord' has stiffness": robot(rest=tendon('stiffness="1"')),
    "tendon 'cord' has damping": robot(rest=tendon('damping="1"')),
    "actuator 'drive' has a tendon": robot(rest=actuator('tendon="cord"')),
    "actuator 'drive' has a dyntype": robot(rest=actuator('joint="knee" dyntype="filter"')),
    "actuator 'drive' has a gaintype": robot(rest=actuator('joint="knee" gaintype="user"')),
    "body 'hand' has mocap": robot(rest='<worldbody><body name="hand" mocap="true"/></worldbody>'),
    "nothing in this robot can move": "<mujoco/>",
    "97 degrees of freedom, over the limit": robot(
        rest="<worldbody>" + '<body><freejoint/><geom size="1"/></body>' * 16 + "</worldbody>"
    ),
    "MuJoCo cannot read this robot": "<mujoco><worldbody></mujoco>",
}


@pytest.mark.parametrize("message", UNBUILT)
def test_what_is_not_built_is_refused_by_name(simrun, message):
    stderr = complaint(simrun, UNBUILT[message])
    assert "robot.xml: " in stderr
    assert message in stderr


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("robot_step(robot.qpos, ctrl);", "this must point at a Robot"),
        ("const Robot still = robot; robot_step(&still, ctrl);", "a struct that is const"),
        ("real one[1] = {0}; robot_step(&robot, one);", "robot_step"),
        ("out->x = robot.qpos[NQ];", "qpos"),
        ("robot_step(&robot, ctrl); out->x = QPOS_ankle;", "QPOS_ankle"),
    ],
)
def test_mistakes_in_the_model_are_refused_at_their_line(simrun, body, message):
    motors = '<actuator><motor joint="knee"/><motor joint="knee"/></actuator>'
    stderr = complaint(simrun, robot(rest=motors), body=body)
    assert "model.cl:8" in stderr
    assert message in stderr


def test_the_key_and_the_header_need_each_other(simrun):
    source = MODEL.replace("BODY", "")
    assert "name its file with [model] robot" in simrun(simrun.configure(source), status=2).stderr
    plain = "#include <simrun/trial.h>\ntypedef struct { real x; } Outcome;\n"
    plain += "void trial(Outcome *out, global const Data *d, Context *c) {}\n"
    other = f"model.file={simrun.write('plain.cl', plain)}"
    assert "has no use for a robot" in complaint(simrun, robot(), other)


def test_a_size_cannot_contradict_the_robot(simrun):
    assert "NU is 0 from the robot's actuators, but 2" in complaint(simrun, robot(), "sizes.NU=2")


def test_a_robot_must_be_a_file_and_is_never_overwritten(simrun):
    assert "absent.xml" in complaint(simrun, robot(), "model.robot=absent.xml")
    os.mkfifo(simrun.folder / "pipe.xml")
    assert "not a plain file" in complaint(simrun, robot(), "model.robot=pipe.xml")
    assert "is an input of this run" in complaint(simrun, robot(), "-o", "robot.xml", "--overwrite")


def test_names_stay_text_and_an_edited_robot_is_another_run(simrun):
    """The edit is to an included file, which the configuration does not name."""
    name = "a */ };&#10;#error $ %s"
    xml = robot(joint='ref="90"', name=name, rest='<include file="more.xml"/>')
    config = configure(simrun, xml, "out->x = robot.qpos[QPOS_a________error____s];")
    simrun.write("more.xml", '<mujoco><option gravity="0 0 -1"/></mujoco>')
    first = simrun.run(config)
    assert first["mean/x"] == pytest.approx(1.5707963)
    assert "finished" in simrun(config, "-o", first.path).stderr
    simrun.write("more.xml", '<mujoco><option gravity="0 0 -2"/></mujoco>')
    before = set(first.attrs["identity"].splitlines())
    assert "the earlier" in simrun(config, "-o", first.path).stderr
    changed = before ^ set(first.attrs["identity"].splitlines())
    assert {line.split()[0] for line in changed} == {"robot"}


def urdf(kind, inside=""):
    inertia = '<inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/>'
    return f"""<robot name="r"><link name="a"/>
        <link name="b"><inertial><mass value="1"/>{inertia}</inertial></link>
        <joint name="j" type="{kind}"><parent link="a"/><child link="b"/>{inside}</joint></robot>"""


def with_defaults(defaults, **options):
    servo = '<actuator><position joint="knee"/></actuator>'
    return robot(rest=f"<default>{defaults}</default>{servo}", **options)


MISREAD = {
    "robot.xml:3: <mimic>": urdf("continuous", '<mimic joint="j"/>'),
    "on a continuous joint": urdf("continuous", '<limit lower="-3" upper="3"/>'),
    "a limit with one bound": urdf("revolute", "<limit\nupper = '1'/>"),
    "this type of joint": urdf("revolut"),
    "discardvisual": robot(rest='<compiler discardvisual="true"/>'),
    "part.xml:2: MuJoCo 2": robot(rest='<include file="part.xml"/>'),
    "a default orientation": with_defaults('<geom euler="9 0 0"/>', geom='quat="1 0 0 0"'),
    "a default <general>": with_defaults('<general biastype="affine" biasprm="0 -2 -1"/>'),
    "both <position> and": with_defaults('<position/><default class="a"><velocity/></default>'),
}


@pytest.mark.parametrize("words", MISREAD)
def test_what_mujoco_2_misreads_is_refused(simrun, words):
    if "has MuJoCo 2" not in complaint(simrun, "<mujoco><unknown/></mujoco>"):
        pytest.skip("simrun has a later MuJoCo")
    simrun.write("part.xml", '<mujoco>\n<compiler fitaabb="true"/></mujoco>')
    assert words in complaint(simrun, MISREAD[words])


def test_their_harmless_neighbours_are_read(simrun):
    classes = '<default class="a"><position/></default><default class="b"><velocity/></default>'
    comment = """<!-- isn't <compiler fitaabb="true"/> -->"""
    for xml in (
        with_defaults(f'<geom euler="9 0 0"/>{classes}{comment}', geom='euler="0 9 0"'),
        urdf("revolute", '<limit lower="-3" upper="3"/>'),
        urdf("continuous", '<limit effort="1" velocity="1"/>'),
    ):
        assert simrun.run(configure(simrun, xml)).status == 0
